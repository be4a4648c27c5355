#include "coefficients.hpp"

#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace {

constexpr std::uintmax_t largest_file = 16 << 20;
constexpr std::string_view blanks = " \t";

std::string read_file(rql::Settings settings) {
  const std::string path(settings.text(0));
  const auto refuse = [&](std::string_view why) { settings.refuse(0, rql::format("cannot read '{}': {}", path, why)); };
  std::error_code failure;
  if (!std::filesystem::is_regular_file(path, failure))
    refuse(failure ? failure.message() : "it is not a regular file");
  const std::uintmax_t size = std::filesystem::file_size(path);
  if (size > largest_file) refuse(rql::format("a file of coefficients may have at most {} MiB", largest_file >> 20));
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size)))
    refuse(std::generic_category().message(errno));
  if (text.find('\0') != std::string::npos)
    refuse("it is binary or UTF-16\nsave it as plain text, as numpy.savetxt does");
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

/// Removes and gives the text before the first of the `separators`, and removes that too.
std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view taken = text.substr(0, text.find_first_of(separators));
  const std::size_t separator = text.substr(taken.size()).starts_with("\r\n") ? 2 : 1;
  text.remove_prefix(std::min(text.size(), taken.size() + separator));
  return taken;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::optional<double> finite_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto [end, failure] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (failure != std::errc() || end != word.data() + word.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// As "0,25" may be.
bool is_one_decimal(std::string_view line) {
  return line.find_first_not_of("-0123456789,") == std::string_view::npos && std::ranges::count(line, ',') == 1 &&
         line.find('-', 1) == std::string_view::npos;
}

/// Where the line's comment begins. A spreadsheet's error, such as #DIV/0!, #N/A or the German #NV, is no comment.
std::size_t comment_in(std::string_view line) {
  const std::size_t mark = line.find('#');
  if (mark == std::string_view::npos) return mark;
  const std::string_view word = line.substr(mark, line.find_first_of(" \t,;", mark) - mark);
  const bool is_capitals = word.size() > 2 && std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  const bool is_error = is_capitals && (word.find_first_of("!?/") != std::string_view::npos || word == "#NV");
  return is_error ? std::string_view::npos : mark;
}

} // namespace

void refuse_line(rql::Settings settings, std::size_t line, std::string_view reason) {
  settings.refuse(0, rql::format("line {} of '{}' {}", line, settings.text(0), reason));
}

std::vector<CoefficientLine> read_coefficients(rql::Settings settings) {
  const std::string file = read_file(settings);
  std::vector<CoefficientLine> lines;
  std::string_view text = file;
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_until(text, "\r\n");
    line = trimmed(line.substr(0, comment_in(line)));
    if (line.empty()) continue;
    // With only one kind of separator to a line, decimal commas cannot pass for two numbers each.
    const std::string_view separators = line.find(',') != std::string_view::npos ? "," : blanks;
    if (lines.empty() && trimmed(text).find_first_not_of("\r\n") == std::string_view::npos && is_one_decimal(line))
      refuse_line(settings, number, "may be one number or two\nwrite a decimal point, or a blank after the comma");
    lines.push_back({number, {}});
    for (; !line.empty(); line = trimmed(line)) {
      const std::string_view word = trimmed(take_until(line, separators));
      const std::optional<double> value = finite_number(word);
      if (!value)
        refuse_line(settings, number,
                    rql::format("has '{}', which is not a finite number\nwrite numbers with a decimal point, "
                                "with either blanks or commas between them",
                                word.substr(0, 40)));
      lines.back().values.push_back(*value);
    }
  }
  if (lines.empty()) settings.refuse(0, rql::format("'{}' holds no numbers", settings.text(0)));
  return lines;
}
