// The limit on a run's memory, and arrays that count against it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace rql::engine {

/// Throws the Error that names limits::run_bytes, if so many bytes are more.
void require_within_limit(double bytes);

/// What one Evaluator has allocated.
class Budget {
public:
  void spend(std::int64_t bytes) {
    require_within_limit(static_cast<double>(spent_) + static_cast<double>(bytes));
    spent_ += bytes;
  }

private:
  std::int64_t spent_ = 0;
};

/// Uninitialised bytes that start on a cache line. A whole vector may be read from any of them.
class Bytes {
public:
  static constexpr std::size_t line = 64;

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(data_.get());
  }

  /// Makes room for `count` values, and keeps the first `kept`.
  template <class T = std::byte>
  T* reserve(std::size_t count, Budget& budget, std::size_t kept = 0) {
    if (count * sizeof(T) > size_) grow(count * sizeof(T), budget, kept * sizeof(T));
    return data<T>();
  }

private:
  struct Free {
    void operator()(std::byte* bytes) const { ::operator delete(bytes, std::align_val_t{line}); }
  };

  void grow(std::size_t size, Budget& budget, std::size_t kept);

  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_ = 0;
};

} // namespace rql::engine
