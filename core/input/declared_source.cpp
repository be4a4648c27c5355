#include "core/input/declared_source.hpp"

#include <sys/stat.h>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/host/library.hpp"
#include "core/input/live.hpp"
#include "core/pipeline/installation.hpp"

namespace rql::input {
namespace {

std::string_view file_type(mode_t mode) {
  if (S_ISREG(mode)) return "a regular file";
  if (S_ISFIFO(mode)) return "a FIFO";
  if (S_ISCHR(mode)) return "a character device";
  if (S_ISBLK(mode)) return "a block device";
  return S_ISDIR(mode) ? "a directory" : "a socket";
}

/// Plain text is part of the language, so it has this reader whatever a manifest lists.
const host::Reader& text_reader() {
  const std::lock_guard lock(host::loading_mutex());
  static const host::Reader reader = [] {
    const host::Library library = host::load_library(pipeline::bundled_library("sources", "text"));
    return host::reader_of(*library.sources.at(0), library.path);
  }();
  return reader;
}

host::WrittenOptions text_options(const Reading& reading, const File& file) {
  const AtEnd at_end = reading.at_end;
  const OnBadValue policy = reading.on_bad_value;
  return {{"at_end", at_end == AtEnd::stop   ? "stop"
                     : at_end == AtEnd::wrap ? "wrap"
                                             : "nulls"},
          {"on_bad_value", policy == OnBadValue::stop    ? "stop"
                           : policy == OnBadValue::count ? "count"
                                                         : "warn"},
          {"greeting", file.is_live() && is_port(file) ? "true" : "false"}};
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
  if (!is_text(declared, readers)) return (file.is_live() ? live_binary : binary_file)(std::move(file), reading_);
  reading_.options = text_options(reading_, file);
  if (file.is_live()) return live_text(text_reader(), std::move(file), reading_);
  return recorded(text_reader(), reading_, other_files_, timing_);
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

std::shared_ptr<Feed> DeclaredSource::hand_over(std::int64_t first_unused) {
  Live& live = *source_->live();
  std::shared_ptr<Feed> feed = live.hand_over(first_unused - shift_);
  if (!feed) return nullptr;
  feed->start.reset();
  const host::WrittenOption* const stated = declaration().find("start");
  if (stated == nullptr || !timing_.start) return feed;
  const Fraction& interval = declaration().interval;
  const std::int64_t used = live.reach(0).count - std::ssize(feed->leftover->records);
  // Plain seconds count from time 0, which for the next run is now. So only the wait that is still to come is left.
  feed->start = {stated->text, timing_.start->is_dated()
                                   ? *timing_.start + used * interval
                                   : Time::plain(std::max<std::int64_t>(shift_ - first_unused, 0) * interval)};
  return feed;
}

void DeclaredSource::go_on_from(const Feed& earlier) {
  const host::WrittenOption* const stated = declaration().find("start");
  has_carried_start_ = stated != nullptr && earlier.start && earlier.start->stated == stated->text;
  if (has_carried_start_) timing_.start = earlier.start->of_next_record;
}

void DeclaredSource::repeat() {
  source_ = continued(std::move(source_), reading_.declaration.schema, AtEnd::wrap);
  repeats_ = true;
}

} // namespace rql::input
