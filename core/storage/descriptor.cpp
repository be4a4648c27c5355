#include "core/storage/descriptor.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/storage/file.hpp"

namespace rql::storage {
namespace {

/// We write the fields first, and the settings after them.
Descriptor with_flags(Descriptor descriptor) {
  descriptor.flag_of_field.resize(descriptor.fields.size());
  std::iota(descriptor.flag_of_field.begin(), descriptor.flag_of_field.end(), 0);
  descriptor.flags = descriptor.fields.size() + descriptor.reference.has_value() + descriptor.retention.has_value() +
                     descriptor.memory_records.has_value() + descriptor.type.has_value();
  return descriptor;
}

std::string entry_of(const value::Field& field) {
  const bool text = field.shape.type == Type::string;
  const std::int64_t count = text ? field.shape.length : field.count;
  return fmt::format("\t{} {}{}\n", name_of(field.shape.type), field.name,
                     text || count != 1 ? fmt::format("[{}]", count) : "");
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

/// A descriptor may come from another program, or from a text editor.
class Parser {
public:
  explicit Parser(const SourceText& source) : source_(source), rest_(source.text), token_(rest_.substr(0, 0)) {
    if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF"))
      fail("the descriptor is in UTF-16", {"save it as UTF-8"});
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
    advance();
  }

  Descriptor descriptor() {
    expect("{");
    for (; token_ != "}"; ++result_.flags) entry();
    if (result_.fields.empty()) fail("the descriptor has no data field");
    advance();
    if (!token_.empty()) fail("text follows the descriptor's closing '}'");
    return std::move(result_);
  }

private:
  void entry() {
    for (const Type type : field_types)
      if (accept(name_of(type))) return field(type);
    if (setting("REF", result_.reference)) {
      result_.reference = path();
    } else if (setting("TYPE", result_.type)) {
      result_.type = name();
    } else if (setting("RETENTION", result_.retention)) {
      result_.retention = Retention{number(0), number(0)};
    } else if (setting("RETMEMORY", result_.memory_records)) {
      result_.memory_records = number(0);
    } else {
      std::vector<std::string_view> keywords{"REF", "TYPE", "RETENTION", "RETMEMORY"};
      for (const Type type : field_types) keywords.push_back(name_of(type));
      expected("a field type, a setting or '}'", did_you_mean(token_, keywords));
    }
  }

  template <class T>
  bool setting(std::string_view keyword, const std::optional<T>& earlier) {
    if (token_ == keyword && earlier) fail(fmt::format("the descriptor has a second {}", keyword));
    return accept(keyword);
  }

  void field(Type type) {
    const std::string_view name_token = token_;
    value::Field field{name(), {type}};
    if (type == Type::string || token_ == "[") {
      expect("[");
      (type == Type::string ? field.shape.length : field.count) = number(type == Type::string ? 0 : 1);
      expect("]");
    }
    const Fraction::Term bytes = Fraction::Term{field.count} * field.shape.bytes();
    slots_ += std::min(field.count, limits::fields + 1);
    if (bytes > limits::record_bytes - record_bytes_ || slots_ > limits::fields) {
      token_ = name_token;
      fail(fmt::format("with this field a record passes the limit of {} bytes or {} values", limits::record_bytes,
                       limits::fields));
    }
    record_bytes_ += static_cast<std::int64_t>(bytes);
    result_.fields.push_back(std::move(field));
    result_.flag_of_field.push_back(result_.flags);
  }

  std::string name() {
    if (token_.empty() || !is_word_character(token_[0]) || is_digit(token_[0])) expected("a name");
    return std::string(advance());
  }

  std::string path() {
    if (!token_.starts_with('"')) expected("a path in double quotes");
    const std::string_view quoted = advance();
    return std::string(quoted.substr(1, quoted.size() - 2));
  }

  std::int64_t number(std::int64_t least) {
    if (token_.empty() || !std::all_of(token_.begin(), token_.end(), is_digit)) expected("a number");
    std::int64_t value = 0;
    const auto outcome = std::from_chars(token_.data(), token_.data() + token_.size(), value);
    if (outcome.ec != std::errc() || value < least || value > limits::records)
      fail(fmt::format("the number must be between {} and 2^62", least));
    advance();
    return value;
  }

  bool accept(std::string_view word) {
    if (token_ != word) return false;
    advance();
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) expected(fmt::format("'{}'", word));
  }

  /// Moves to the next token, which is empty at the end of the text, and gives the one before it.
  std::string_view advance() {
    const std::string_view passed = token_;
    skip_blanks();
    std::size_t size = std::find_if_not(rest_.begin(), rest_.end(), is_word_character) - rest_.begin();
    if (rest_.starts_with('"')) size = size_through("\"", "\"");
    token_ = rest_.substr(0, std::max<std::size_t>(size, 1));
    rest_.remove_prefix(token_.size());
    return passed;
  }

  void skip_blanks() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\f\v"), rest_.size()));
      if (rest_.starts_with("/*")) {
        rest_.remove_prefix(size_through("/*", "*/"));
      } else if (rest_.starts_with("//") || rest_.starts_with("# ")) {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else {
        return;
      }
    }
  }

  std::size_t size_through(std::string_view opening, std::string_view closing) {
    const std::size_t end = rest_.find(closing, opening.size());
    if (end != std::string_view::npos) return end + closing.size();
    token_ = rest_.substr(0, opening.size());
    fail(fmt::format("this {} is never closed", opening));
  }

  [[noreturn]] void expected(std::string_view what, std::vector<std::string> help = {}) const {
    const std::string found = token_.empty() ? "the end of the file" : fmt::format("'{}'", abridged(token_));
    fail(fmt::format("expected {} in the descriptor, found {}", what, found), std::move(help));
  }

  [[noreturn]] void fail(std::string message, std::vector<std::string> help = {}) const {
    const Location location{static_cast<std::uint32_t>(token_.data() - source_.text.data()),
                            static_cast<std::uint32_t>(token_.size())};
    throw Error(Fault::run, std::move(message), source_.place(location), std::move(help));
  }

  const SourceText& source_;
  std::string_view rest_;
  std::string_view token_;
  Descriptor result_;
  std::int64_t record_bytes_ = 0;
  std::int64_t slots_ = 0;
};

} // namespace

std::string Descriptor::kind() const {
  return type == "BINFILE" ? "DEVICE" : type.value_or(std::string(name_of(Profile::standard)));
}

Descriptor describe(const Output& output) {
  Descriptor descriptor{.fields = output.schema, .retention = output.retention};
  if (output.substrate || output.profile == Profile::memory) {
    descriptor.memory_records = output.memory_records;
    descriptor.type = name_of(output.profile);
  }
  return with_flags(std::move(descriptor));
}

Descriptor describe(const Declaration& declaration) {
  const char* binary = declaration.binary_file ? "BINFILE" : "DEVICE";
  return with_flags(
      {.fields = declaration.schema, .reference = declaration.path, .type = declaration.text ? "TEXTSOURCE" : binary});
}

bool have_same_layout(const Descriptor& a, const Descriptor& b) {
  const auto same = [](const value::Field& x, const value::Field& y) {
    return x.shape == y.shape && x.count == y.count;
  };
  return std::ranges::equal(a.fields, b.fields, same) && a.retention == b.retention && a.flags == b.flags;
}

std::string text_of(const Descriptor& descriptor) {
  std::string text = "{";
  for (const value::Field& field : descriptor.fields) text += entry_of(field);
  if (descriptor.reference) text += fmt::format("\tREF \"{}\"\n", *descriptor.reference);
  if (const auto& kept = descriptor.retention)
    text += fmt::format("\tRETENTION {} {}\n", kept->capacity, kept->segments);
  if (descriptor.memory_records) text += fmt::format("\tRETMEMORY {}\n", *descriptor.memory_records);
  if (descriptor.type) text += fmt::format("\tTYPE {}\n", *descriptor.type);
  return text + "}";
}

SourceText read_descriptor_text(const std::string& path) {
  return {path, File::to_read(path).read_all(limits::query_bytes)};
}

Descriptor parse_descriptor(const SourceText& source) { return Parser(source).descriptor(); }

} // namespace rql::storage
