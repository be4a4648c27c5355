#include "core/input/declared_source.hpp"

#include <sys/stat.h>

#include <fmt/core.h>
#include <rql/names.hpp>

namespace rql::input {
namespace {

std::string_view file_type(mode_t mode) {
  if (S_ISREG(mode)) return "a regular file";
  if (S_ISFIFO(mode)) return "a FIFO";
  if (S_ISCHR(mode)) return "a character device";
  if (S_ISBLK(mode)) return "a block device";
  return S_ISDIR(mode) ? "a directory" : "a socket";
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

void check_kind(const host::Declaration& declaration) {
  struct stat status{};
  if (declaration.kind == "FILE" || ::stat(declaration.path.c_str(), &status) != 0) return;
  const bool wants_device = declaration.kind == "DEVICE";
  if (wants_device ? is_live(declaration.path) : S_ISREG(status.st_mode)) return;
  std::vector<std::string> help;
  if (is_live(declaration.path)) help = {"a live source is declared with DEVICE or FILE"};
  if (S_ISREG(status.st_mode)) help = {"a file is declared with BINFILE, TEXTFILE or FILE"};
  throw Error(Fault::plan,
              fmt::format("stream '{}': {} '{}' is {}, not {}", abridged(declaration.stream), declaration.kind,
                          declaration.path, file_type(status.st_mode),
                          wants_device ? "a FIFO or character device" : "a regular file"),
              {}, std::move(help));
}

DeclaredSource::DeclaredSource(host::Declaration declaration, AtEnd at_end, OnBadValue on_bad_value,
                               const host::Readers& readers, const Report& report, std::size_t threads,
                               std::unique_ptr<Source> supplied)
    : bad_values_(on_bad_value, report), reading_{std::move(declaration), at_end, on_bad_value, bad_values_, threads},
      source_(supplied ? std::move(supplied) : open(readers)),
      only_record_(read_only_record(*source_, reading_.declaration.schema)), repeats_(at_end == AtEnd::wrap) {
  if (const std::optional<Time> start = source_->start()) timing_ = {start};
  if (const host::Declaration& declared = reading_.declaration; declared.find("start") != nullptr)
    if (const std::optional<Time> start = host::stated_start(declared, readers.choose(declared))) timing_ = {start};
  // Taps with one value too many must not be used for a whole run before that is noticed.
  if (only_record_ && on_bad_value == OnBadValue::stop) source_->check_end();
  if (at_end != AtEnd::stop && source_->live() == nullptr)
    source_ = continued(std::move(source_), reading_.declaration.schema, at_end);
}

std::unique_ptr<Source> DeclaredSource::open(const host::Readers& readers) {
  const host::Declaration& declared = declaration();
  check_kind(declared);
  const host::Reader* const reader = readers.choose(declared);
  if (reader != nullptr && !(is_live(declared.path) && reader->takes_live_bytes())) {
    if (declared.kind == "DEVICE")
      throw Error(Fault::plan,
                  fmt::format("the reader '{}' cannot read a DEVICE, since it waits for its input", reader->name), {},
                  {"declare the source with FILE"});
    // Such a reader opens the path itself, but a port must still be made raw for it.
    if (struct stat status{}; ::stat(declared.path.c_str(), &status) == 0 && S_ISCHR(status.st_mode))
      if (is_port(device_.emplace(declared.path))) port_.emplace(*device_, declared, false);
    return recorded(*reader, reading_, other_files_, timing_);
  }
  File file(declared.path);
  if (reader != nullptr) return live_lines(*reader, std::move(file), reading_);
  if (file.is_live()) return (is_text(declared, readers) ? live_text : live_binary)(std::move(file), reading_);
  return (is_text(declared, readers) ? text_file : binary_file)(std::move(file), reading_);
}

std::optional<std::int64_t> DeclaredSource::file_length() const {
  if (const std::optional<std::int64_t> length = source_->file_length()) return length;
  const Supply supply = source_->reach(0);
  return supply.ended ? std::optional(supply.count) : std::nullopt;
}

void DeclaredSource::place(const Placement& placement) {
  if (placement.shift == 0 && placement.origin == 0 && placement.meeting < 0) return;
  shift_ = placement.shift;
  bad_values_.set_shift(shift_);
  source_ = placed(std::move(source_), placement);
  // If it ends too soon, the run had better not begin. One that is read in order can tell only when it gets there.
  if (placement.meeting >= 0 && !source_->is_sequential()) source_->reach(placement.meeting + 1);
}

void DeclaredSource::repeat() {
  source_ = continued(std::move(source_), reading_.declaration.schema, AtEnd::wrap);
  repeats_ = true;
}

} // namespace rql::input
