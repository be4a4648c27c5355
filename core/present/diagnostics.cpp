#include "core/present/diagnostics.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/utf8.hpp"
#include "core/present/printable.hpp"

namespace rql::present {
namespace {

/// The parameters of ANSI escape sequences.
constexpr std::string_view bold = "1";
constexpr std::string_view blue = "1;34";

struct Look {
  std::string_view name;
  std::string_view style;
};

Look look_of(Severity severity) {
  switch (severity) {
  case Severity::warning: return {"warning", "1;33"};
  case Severity::note: return {"note", "1;36"};
  default: return {"error", "1;31"};
  }
}

std::string prefix_of(const Place& place) {
  if (place.file.empty()) return {};
  std::string prefix = printable(place.file);
  if (place.line != 0) prefix += fmt::format(":{}", place.line);
  if (place.line != 0 && place.column != 0) prefix += fmt::format(":{}", place.column);
  return prefix + ": ";
}

/// A tab becomes four spaces, since a terminal's tab stops would part the caret from its place.
std::string shown_excerpt(std::string_view text) {
  std::string shown;
  for (const char byte : printable(text, "\t")) shown.append(byte == '\t' ? 4 : 1, byte == '\t' ? ' ' : byte);
  return shown;
}

std::string_view marked_text(const Place& place) {
  return std::string_view(place.excerpt).substr(std::min(place.mark_start, place.excerpt.size()), place.mark_size);
}

} // namespace

std::string render(const Diagnostic& diagnostic, bool colour) {
  const auto paint = [colour](std::string_view style, std::string_view text) {
    return colour && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
  };
  const Place& place = diagnostic.place;
  const Look look = look_of(diagnostic.severity);
  std::string out =
      fmt::format("{}{} {}\n", paint(bold, prefix_of(place)), paint(look.style, fmt::format("{}:", look.name)),
                  paint(bold, printable(diagnostic.message, "\t\n")));

  const std::string number = fmt::format("{:>5}", place.line != 0 ? std::to_string(place.line).insert(0, " ") : "");
  const std::string margin(number.size(), ' ');
  if (!place.excerpt.empty()) {
    const std::size_t before = display_width(shown_excerpt(place.excerpt.substr(0, place.mark_start)));
    const std::size_t marked = std::max<std::size_t>(display_width(shown_excerpt(marked_text(place))), 1);
    out += fmt::format("{} {}\n", paint(blue, number + " |"), shown_excerpt(place.excerpt));
    out += fmt::format("{} {}{}\n", paint(blue, margin + " |"), std::string(before, ' '),
                       paint(look.style, "^" + std::string(marked - 1, '~')));
  }
  for (const std::string& help : diagnostic.help)
    out += fmt::format("{} {} {}\n", paint(blue, margin + " ="), paint(bold, "help:"), printable(help, "\t\n"));
  return out;
}

std::string render_json(const Diagnostic& diagnostic) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> json(buffer);
  const auto text = [&json](std::string_view raw) {
    const std::string valid = is_utf8(raw) ? std::string(raw) : printable(raw, "\t\n");
    json.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
  };
  const auto number = [&json](const char* key, std::int64_t value) {
    if (value == 0) return;
    json.Key(key);
    json.Int64(value);
  };
  const Place& place = diagnostic.place;
  json.StartObject();
  json.Key("severity");
  text(look_of(diagnostic.severity).name);
  if (!place.file.empty()) {
    json.Key("file");
    text(place.file);
  }
  number("line", place.line);
  number("column", place.column);
  if (place.column != 0)
    number("end_column", place.column + static_cast<std::int64_t>(character_count(marked_text(place))));
  json.Key("message");
  text(diagnostic.message);
  json.Key("help");
  json.StartArray();
  for (const std::string& help : diagnostic.help) text(help);
  json.EndArray();
  json.EndObject();
  return std::string(buffer.GetString(), buffer.GetSize()) + '\n';
}

} // namespace rql::present
