#include "core/input/declared_source.hpp"

#include <sys/stat.h>

#include <rql/names.hpp>

namespace rql::input {
namespace {

std::unique_ptr<Source> open(const Reading& reading, const host::Readers& readers,
                             std::vector<std::string>& other_files) {
  const std::string& path = reading.declaration.path;
  if (const host::Reader* reader = readers.choose(reading.declaration)) return recorded(*reader, reading, other_files);
  File file(path);
  if (file.is_live())
    return (is_text(reading.declaration, readers) ? live_text : live_binary)(std::move(file), reading);
  return (is_text(reading.declaration, readers) ? text_file : binary_file)(std::move(file), reading);
}

std::optional<Batch> read_only_record(Source& source, const value::Schema& schema) {
  if (source.is_sequential() || source.may_grow() || source.reach(2).count != 1) return std::nullopt;
  Batch record(schema);
  record.append(source.cursor()->read(0, 1));
  return record;
}

} // namespace

bool is_text(const host::Declaration& declaration, const host::Readers& readers) {
  if (const std::string format = declaration.format(); !format.empty()) return format == "text";
  const std::string& path = declaration.path;
  return readers.find(path) == nullptr && lower_case(path).find(".txt") != std::string::npos;
}

bool is_live(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

DeclaredSource::DeclaredSource(host::Declaration declaration, AtEnd at_end, OnBadValue on_bad_value,
                               const host::Readers& readers, const Report& report, std::size_t threads,
                               std::unique_ptr<Source> supplied)
    : bad_values_(on_bad_value, report), reading_{std::move(declaration), at_end, on_bad_value, bad_values_, threads},
      source_(supplied ? std::move(supplied) : open(reading_, readers, other_files_)),
      only_record_(read_only_record(*source_, reading_.declaration.schema)), repeats_(at_end == AtEnd::wrap) {
  // Taps with one value too many must not be used for a whole run before that is noticed.
  if (only_record_ && on_bad_value == OnBadValue::stop) source_->check_end();
  if (at_end != AtEnd::stop) source_ = continued(std::move(source_), reading_.declaration.schema, at_end);
}

void DeclaredSource::repeat() {
  source_ = continued(std::move(source_), reading_.declaration.schema, AtEnd::wrap);
  repeats_ = true;
}

} // namespace rql::input
