#include "core/storage/extended_attributes.hpp"

#include <cerrno>
#include <charconv>
#include <climits>

#include <sys/xattr.h>

#include "core/base/limits.hpp"

namespace rql::storage {
namespace {

constexpr const char* timing_key = "user.rql.timing";
constexpr const char* data_file_key = "user.rql.file";
constexpr const char* dump_key = "user.rql.dump";

void set_attribute(const File& file, const char* key, const std::string& text) {
  ::fsetxattr(file.handle(), key, text.data(), text.size(), 0);
}

std::optional<std::string> attribute(const File& file, const char* key) {
  char text[PATH_MAX];
  const ssize_t size = ::fgetxattr(file.handle(), key, text, sizeof text);
  if (size <= 0) return std::nullopt;
  return std::string(text, size);
}

/// Takes a number and the separator after it. Gives -1 if there is no number.
template <class Number>
Number take_number(std::string_view& text) {
  Number number = -1;
  const std::size_t size = std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data();
  text.remove_prefix(std::min(size + 1, text.size()));
  return number;
}

} // namespace

void set_timing_attribute(const File& index, const Timing& timing) {
  set_attribute(index, timing_key, timing.interval.to_string() + " " + std::to_string(timing.first));
}

std::optional<Timing> timing_attribute(const File& index) {
  const std::string text = attribute(index, timing_key).value_or("");
  std::string_view rest = text;
  const auto numerator = take_number<std::int32_t>(rest);
  const auto denominator = take_number<std::int32_t>(rest);
  const auto first = take_number<std::int64_t>(rest);
  if (numerator <= 0 || denominator <= 0 || first < 0 || first > limits::records) return std::nullopt;
  return Timing{{numerator, denominator}, first};
}

void set_data_file_attribute(const File& descriptor, const std::string& file) {
  set_attribute(descriptor, data_file_key, file);
}
std::optional<std::string> data_file_attribute(const File& descriptor) { return attribute(descriptor, data_file_key); }

void set_dump_attribute(const File& dump, bool live) { set_attribute(dump, dump_key, live ? "live" : "files"); }

DumpMark dump_attribute(const File& file) {
  errno = 0;
  if (const auto text = attribute(file, dump_key)) return *text == "live" ? DumpMark::live : DumpMark::from_files;
  return errno == ENOTSUP ? DumpMark::unsupported : DumpMark::none;
}

} // namespace rql::storage
