// The memory of results. For light work, getting it and filling it cost more than the arithmetic does.
#pragma once

#include <cstddef>

namespace rql::api {

/// One buffer from malloc, which can grow a large one without copying it.
class ResultMemory {
public:
  ResultMemory() = default;
  ResultMemory(ResultMemory&& other) noexcept;
  ResultMemory& operator=(ResultMemory&& other) noexcept;
  ~ResultMemory();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  /// Keeps what it holds. New room is left as it comes.
  void resize(std::size_t bytes);
  /// Copies bytes to a place within it. Threads may write different places at once.
  void write(std::byte* to, const std::byte* from, std::size_t bytes) const;

private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

} // namespace rql::api
