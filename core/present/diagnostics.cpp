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

  std::string margin;
  const auto show_excerpt = [&](const Place& at) {
    const std::string number = fmt::format("{:>5}", at.line != 0 ? std::to_string(at.line).insert(0, " ") : "");
    margin.assign(number.size(), ' ');
    if (at.excerpt.empty()) return;
    const std::size_t before = display_width(shown_excerpt(at.excerpt.substr(0, at.mark_start)));
    const std::size_t marked = std::max<std::size_t>(display_width(shown_excerpt(marked_text(at))), 1);
    out += fmt::format("{} {}\n", paint(blue, number + " |"), shown_excerpt(at.excerpt));
    out += fmt::format("{} {}{}\n", paint(blue, margin + " |"), std::string(before, ' '),
                       paint(look.style, "^" + std::string(marked - 1, '~')));
  };
  show_excerpt(place);
  for (const Place& body : place.within) {
    out += fmt::format("{}in the body that is called:\n", paint(bold, prefix_of(body)));
    show_excerpt(body);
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
  const auto put_place = [&](const Place& at) {
    if (!at.file.empty()) {
      json.Key("file");
      text(at.file);
    }
    number("line", at.line);
    number("column", at.column);
    if (at.column != 0) number("end_column", at.column + static_cast<std::int64_t>(character_count(marked_text(at))));
  };
  const Place& place = diagnostic.place;
  json.StartObject();
  json.Key("severity");
  text(look_of(diagnostic.severity).name);
  put_place(place);
  if (!place.within.empty()) {
    json.Key("within");
    json.StartArray();
    for (const Place& body : place.within) {
      json.StartObject();
      put_place(body);
      json.EndObject();
    }
    json.EndArray();
  }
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
