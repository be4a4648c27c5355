// Where a view of a plan goes. A view can be far larger than the plan, since it repeats names that the plan holds once.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace rql::plan {

/// Receives a text piece by piece.
using Sink = std::function<void(std::string_view)>;

/// Hands text on to a sink as it comes. Without one it keeps the text, and throws an Error past limits::view_bytes.
class TextOutput {
public:
  explicit TextOutput(Sink sink = {});

  /// Each part is text or an integer.
  template <class... Parts>
  void write(const Parts&... parts) {
    (append(parts), ...);
    if (text_.size() > most_kept_) spill();
  }

  /// The text that no sink has taken.
  std::string finish();

  // What rapidjson asks of an output stream.
  using Ch = char;
  void Put(char byte) {
    text_ += byte;
    if (text_.size() > most_kept_) spill();
  }
  void Flush() {}

private:
  void append(std::string_view text) { text_ += text; }
  void append(std::int64_t number);
  void spill();

  Sink sink_;
  std::size_t most_kept_;
  std::string text_;
};

} // namespace rql::plan
