// Reads .meter files: a first line "rate N", then one number on each line.
#include <fstream>

#include <rql/source.hpp>

namespace {

class Reader {
public:
  explicit Reader(const rql::SourceFile& file) : file_(file), in_(file.path()) {}

  // rql compares this with the query's DECLARE, and `rql declare` prints it.
  rql::SourceHeader header() {
    const std::optional<double> rate = next_line() && line_.starts_with("rate ") ? number(line_.substr(5)) : std::nullopt;
    if (!rate || *rate < 1 || rql::convert<std::int32_t>(*rate) != rate)
      throw rql::SourceError("the first line must be 'rate N', with a whole number of records a second", {.line = 1});
    return {.slots = {{"value", {rql::Type::float64}}}, .interval = rql::Fraction(1, static_cast<std::int32_t>(*rate))};
  }

  // Gives the number of records written, which is 0 only at the end of the file.
  std::size_t read(rql::RecordBuffer& records) {
    std::size_t row = 0;
    for (; row < records.capacity() && next_line(); ++row) {
      if (const std::optional<double> value = number(line_)) {
        records.set(row, 0, *value);
      } else {
        file_.bad_value(rql::format("'{}' is not a number", line_), {.line = line_number_});
        records.set_null(row, 0);
      }
    }
    return row;
  }

private:
  bool next_line() {
    if (!std::getline(in_, line_)) return false;
    if (line_.ends_with('\r')) line_.pop_back();
    ++line_number_;
    return true;
  }

  static std::optional<double> number(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
  }

  const rql::SourceFile& file_;
  std::ifstream in_;
  std::string line_;
  std::int64_t line_number_ = 0;
};

} // namespace

RQL_SOURCE(Reader, .name = "meter", .summary = "Reads .meter files.", .extensions = {".meter"})
