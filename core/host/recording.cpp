#include "core/host/recording.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <unistd.h>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>
#include <rql/limits.hpp>

#include "core/base/limits.hpp"
#include "core/host/artifact_reader.hpp"
#include "core/host/file_plugins.hpp"
#include "core/host/names.hpp"
#include "core/host/plugin_call.hpp"

namespace rql::host {
namespace {

constexpr std::size_t longest_statement = 4000;
constexpr std::size_t most_suggestions = 10'000;
constexpr std::size_t bytes_skipped_at_once = std::size_t{1} << 20;

std::string_view view(RqlText text) { return {text.data, text.size}; }

bool can_be_declared(const RqlSlot& slot) {
  if (slot.type == RQL_STRING) return slot.length > 0 && slot.length <= limits::record_bytes;
  return slot.type >= RQL_BYTE && slot.type <= RQL_DOUBLE && slot.type != RQL_RATIONAL;
}

std::vector<std::string> names_in(const RqlHeader& header) {
  std::vector<std::string> labels;
  for (const RqlSlot& slot : std::span(header.slots, header.slot_count)) labels.emplace_back(view(slot.name));
  return field_names(labels);
}

Declaration with_options(Declaration declaration, const WrittenOptions& more) {
  declaration.with.insert(declaration.with.end(), more.begin(), more.end());
  return declaration;
}

} // namespace

/// The host's side of the C interface. Nothing that the reader hands in is trusted.
class Recording::File : RqlRequest {
public:
  File(const Reader& reader, Declaration declared, Surroundings surroundings)
      : RqlRequest{}, source_(reader.descriptor()), library_(reader.library), declared_(std::move(declared)),
        options_(reader.options_in(with_options(declared_, surroundings.options))),
        surroundings_(std::move(surroundings)), slots_(declared_.schema), counts_(reader.counts_records()) {
    size = sizeof(RqlRequest);
    path = declared_.path.c_str();
    slots = slots_.data();
    slot_count = slots_.size();
    interval = {static_cast<std::int32_t>(declared_.interval.numerator()),
                static_cast<std::int32_t>(declared_.interval.denominator())};
    threads = std::max<std::size_t>(surroundings_.threads, 1);
    bad_value = report<&File::take_bad_value>;
    fail = report<&File::take_failure>;
    warn = report<&File::take_remark<Severity::warning>>;
    note = report<&File::take_remark<Severity::note>>;
    option = [](RqlRequest* request, RqlText name) {
      return option_value(static_cast<File*>(request)->options_, name);
    };
    if (surroundings_.receive) receive = take_bytes;
    begin_stretch = take_stretch;
    for (const value::Field& field : declared_.schema)
      for (std::int64_t each = 0; each < field.count; ++each) elements_.push_back(field.count == 1 ? -1 : each);
    elements = elements_.data();
    if (surroundings_.earlier != nullptr) earlier = surroundings_.earlier->file_->state_;
    quote = take_quotation;
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(); }

  /// Starts, or starts again, at record 0.
  void open() {
    if (is_open_) surroundings_.on_remark = {};
    close();
    // A stream in segments has no file of its own name.
    if (!is_live() && earlier == nullptr && ::access(path, R_OK) != 0 && &source_ != &artifact_reader().descriptor())
      throw io_error("open", path);
    header_ = {};
    header_.size = sizeof(RqlHeader);
    header_.interval_denominator = 1;
    header_.records = -1;
    const PluginCall call = calling();
    const RqlStatus status = source_.open(this, &header_, &state_);
    is_open_ = status == RQL_OK;
    earlier = nullptr;
    check(status);
    check_header(header_);
    if (slot_count != 0) compare_with_header();
  }

  bool is_live() const { return receive != nullptr; }
  /// Whether the reader was last told that no bytes have come yet.
  bool is_waiting() const { return is_waiting_; }

  std::size_t read(std::size_t capacity, std::byte* bytes, std::uint8_t* valid) {
    if (stopped_) std::rethrow_exception(stopped_);
    RqlRecords records{sizeof(RqlRecords), capacity, bytes, valid, 0, {}};
    const PluginCall call = calling();
    check(source_.read(this, state_, &records));
    if (records.count > capacity) blame("it gave more records than there was room for");
    unused_ = view(records.unused);
    return records.count;
  }
  std::string_view unused() const { return unused_; }

  RqlCount count(std::int64_t wanted) {
    RqlCount counted{sizeof(RqlCount), 0, 0, 0};
    const PluginCall call = calling();
    check(source_.count(this, state_, wanted, &counted));
    if (counted.records < (counted.is_final != 0 ? 0 : wanted)) blame("it stopped counting before the end");
    return counted;
  }

  void jump(std::int64_t record) {
    const PluginCall call = calling();
    check(source_.seek(this, state_, record));
  }

  bool can_jump() const { return counts_ || (source_.seek != nullptr && records()); }
  std::optional<std::int64_t> records() const {
    return header_.records >= 0 ? std::optional(header_.records) : std::nullopt;
  }
  std::span<const char* const> other_files() const { return items_of(header_.other_files); }
  const Declaration& declared() const { return declared_; }

  Timing timing() const {
    Timing timing{checked(header_.start), header_.first_index};
    if (timing.first_index < 0 || timing.first_index > limits::records) blame("its first index is out of range");
    if (header_.stretches == nullptr || !timing.start) return timing;
    for (const RqlStretch& stretch : std::span(header_.stretches, header_.stretch_count)) {
      const std::int64_t least = timing.stretches.empty() ? timing.first_index : timing.stretches.back().index;
      if (stretch.index < least || stretch.index > limits::records || stretch.time.kind == RQL_TIME_NONE)
        blame("its stretches are out of order, or lack a time");
      timing.stretches.push_back({stretch.index, *checked(stretch.time)});
    }
    return timing;
  }

  std::vector<Declaration> suggestions() const {
    std::vector<Declaration> all;
    for (const RqlHeader* header = &header_; header != nullptr; header = header->next) {
      if (header->size <= offsetof(RqlHeader, next) || all.size() == most_suggestions)
        blame("its chain of headers is malformed");
      check_header(*header);
      all.push_back(corrected(*header));
    }
    return all;
  }

  [[noreturn]] void blame(std::string_view reason) const {
    throw Error(Fault::run, fmt::format("source reader '{}' ({}) failed: {}", source_.name, library_, reason), {path});
  }

private:
  std::optional<Time> checked(const RqlTime& time) const {
    constexpr std::int32_t day = 86'400;
    if (time.kind > RQL_TIME_ZONED || time.nanoseconds < 0 || time.nanoseconds >= Time::nanoseconds_per_second ||
        time.utc_offset <= -day || time.utc_offset >= day)
      blame("its header has a malformed time");
    return detail::time_from_abi(time);
  }

  void check_header(const RqlHeader& header) const {
    if (header.slots == nullptr || header.slot_count == 0) blame("its header has no slots");
    for (const RqlSlot& slot : std::span(header.slots, header.slot_count))
      if (!can_be_declared(slot))
        blame(fmt::format("its slot '{}' cannot be declared: a STRING needs a length, and a RATIONAL is not possible",
                          abridged(view(slot.name))));
    if (header.interval_numerator != 0 && (header.interval_numerator < 0 || header.interval_denominator <= 0))
      blame("its header has an interval that is not positive");
  }

  /// The declaration, with whatever the header says otherwise put right.
  Declaration corrected(const RqlHeader& header) const {
    Declaration right = declared_;
    if (header.interval_numerator != 0) right.interval = {header.interval_numerator, header.interval_denominator};
    if (header.with != nullptr) right.suggested = header.with;
    if (header.slot_count == slots_.size()) return right;
    right.schema.clear();
    for (std::string& name : names_in(header)) {
      const RqlSlot& slot = header.slots[right.schema.size()];
      const auto length = static_cast<std::int64_t>(slot.type == RQL_STRING ? slot.length : 0);
      right.schema.push_back({std::move(name), {Type{slot.type}, length}});
    }
    return right;
  }

  /// An error is kept for later, and meanwhile the reader sees no more bytes.
  static std::int64_t take_bytes(RqlRequest* request, void* bytes, std::size_t room) noexcept {
    File& self = *static_cast<File*>(request);
    std::optional<std::size_t> count;
    try {
      if (!self.stopped_) count = self.surroundings_.receive({static_cast<std::byte*>(bytes), room});
    } catch (...) {
      self.stopped_ = std::current_exception();
    }
    self.is_waiting_ = !count;
    return count ? static_cast<std::int64_t>(*count) : -1;
  }

  static void take_stretch(RqlRequest* request, std::int64_t record) noexcept {
    File& self = *static_cast<File*>(request);
    try {
      if (record < 0 || record > limits::records) self.blame("it began a stretch at a record that is out of range");
      if (self.surroundings_.on_stretch) self.surroundings_.on_stretch(record);
    } catch (...) {
      self.stopped_ = std::current_exception();
    }
  }

  static void take_quotation(RqlRequest* request, RqlText line, std::size_t start, std::size_t size) noexcept {
    Place& place = static_cast<File*>(request)->quoted_;
    place.excerpt = view(line).substr(0, longest_statement);
    place.mark_start = std::min(start, place.excerpt.size());
    place.mark_size = std::min(size, place.excerpt.size() - place.mark_start);
  }

  template <void (File::*take)(const Diagnostic&) const>
  static RqlStatus report(RqlRequest* request, const RqlProblem* problem) noexcept {
    File& self = *static_cast<File*>(request);
    try {
      if (!self.stopped_) (self.*take)(self.diagnostic(*problem));
    } catch (...) {
      self.stopped_ = std::current_exception();
    }
    return self.stopped_ ? RQL_STOP : RQL_OK;
  }

  void take_failure(const Diagnostic& problem) const { throw Error(Fault::run, {problem}); }
  void take_bad_value(const Diagnostic& problem) const {
    surroundings_.on_bad_value ? surroundings_.on_bad_value(problem) : take_failure(problem);
  }
  template <Severity severity>
  void take_remark(const Diagnostic& remark) const {
    if (surroundings_.on_remark) surroundings_.on_remark({severity, remark.place, remark.message, remark.help});
  }

  Diagnostic diagnostic(const RqlProblem& problem) {
    Diagnostic described = to_diagnostic(problem, path);
    Place& place = described.place;
    place = {place.file, place.line, place.column, quoted_.excerpt, quoted_.mark_start, quoted_.mark_size};
    quoted_ = {};
    for (std::string& advice : described.help) advice = declared_.completed(advice);
    return described;
  }

  void check(RqlStatus status) const {
    if (stopped_) std::rethrow_exception(stopped_);
    if (status != RQL_OK) blame("it stopped without giving a reason");
  }

  void compare_with_header() const {
    const Declaration right = corrected(header_);
    const auto contradiction = [&](std::string_view said, std::string_view found) {
      return Error(Fault::run,
                   fmt::format("Stream '{}' declares {}, but its file has {}", declared_.stream, said, found), {path},
                   {"write " + abridged(right.to_string(), longest_statement)});
    };
    if (header_.slot_count != slots_.size())
      throw contradiction(fmt::format("{} slot{}", slots_.size(), slots_.size() == 1 ? "" : "s"),
                          std::to_string(header_.slot_count));
    if (right.interval != declared_.interval)
      throw contradiction(fmt::format("an interval of {} s", declared_.interval.to_string()),
                          fmt::format("one of {} s", right.interval.to_string()));
    check_names();
  }

  /// Slots match by position, so a field that bears another slot's name would get values that it does not mean.
  void check_names() const {
    const auto name_of_slot = [](const RqlSlot& slot) { return view(slot.name); };
    if (std::ranges::equal(std::span(header_.slots, slot_count), std::span(slots, slot_count), {}, name_of_slot,
                           name_of_slot))
      return;
    const std::vector<std::string> names = names_in(header_);
    std::unordered_map<std::string, std::size_t> positions;
    for (std::size_t slot = 0; slot < names.size(); ++slot) positions.emplace(lower_case(names[slot]), slot);
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      const std::string name = lower_case(slots_.name(slot));
      const auto found = positions.find(name);
      if (found == positions.end() || found->second == slot || name == lower_case(view(header_.slots[slot].name)))
        continue;
      throw Error(Fault::run,
                  fmt::format("field '{}' would read slot {} of the file, which calls slot {} by that name",
                              abridged(slots_.name(slot)), slot, found->second),
                  {path},
                  {"fields match by position here: declare them in the file's order, or give them other names"});
    }
  }

  PluginCall calling() const { return {"reader", source_.name, library_}; }

  void close() {
    const PluginCall call = calling();
    if (std::exchange(is_open_, false)) source_.close(state_);
  }

  const RqlSource& source_;
  std::string library_;
  Declaration declared_;
  Options options_;
  Surroundings surroundings_;
  SlotList slots_;
  std::vector<std::int64_t> elements_;
  bool counts_;
  /// Only its excerpt, which is for the next problem.
  Place quoted_;
  std::string_view unused_;
  RqlHeader header_{};
  void* state_ = nullptr;
  bool is_open_ = false;
  bool is_waiting_ = false;
  std::exception_ptr stopped_;
};

std::vector<Declaration> describe(const Reader& reader, const std::string& path, const WrittenOptions& with,
                                  const Report& on_remark) {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  const std::string stream = name_for(name.substr(0, name.rfind('.')), "recording");
  Recording::File file(reader, {stream, {}, 0, path, {}, with}, {.on_remark = on_remark});
  file.open();
  std::vector<Declaration> all = file.suggestions();
  for (std::size_t i = 1; i < all.size(); ++i) all[i].stream += fmt::format("_{}", i + 1);
  return all;
}

Recording::Recording(const Reader& reader, const Declaration& declaration, Surroundings surroundings)
    : file_(std::make_unique<File>(reader, declaration, std::move(surroundings))) {
  file_->open();
}

Recording::Recording(Recording&&) noexcept = default;
Recording::~Recording() = default;

std::optional<std::int64_t> Recording::size() const { return file_->records(); }

RqlCount Recording::count(std::int64_t wanted) { return file_->count(wanted); }

std::string_view Recording::unused() const { return file_->unused(); }

Timing Recording::timing() const { return file_->timing(); }

std::vector<std::string> Recording::other_files() const {
  return {file_->other_files().begin(), file_->other_files().end()};
}

bool Recording::can_jump() const { return file_->can_jump(); }

void Recording::seek(std::int64_t record) {
  if (size()) record = std::min(record, *size());
  if (record == next_) return;
  if (can_jump()) {
    ended_ = record == size();
    if (!ended_) file_->jump(record);
    next_ = record;
    return;
  }
  if (record < next_) {
    file_->open();
    next_ = 0;
    ended_ = false;
  }
  const auto step = static_cast<std::int64_t>(bytes_skipped_at_once / value::record_bytes(file_->declared().schema));
  while (next_ < record && !ended_) read(std::min(record - next_, step + 1));
}

value::Records Recording::read(std::size_t most, std::byte* room) {
  const std::size_t record_bytes = value::record_bytes(file_->declared().schema);
  const std::size_t slots = value::slot_count(file_->declared().schema);
  if (size()) most = std::min(most, static_cast<std::size_t>(*size() - next_));
  if (ended_) most = 0;
  if (room == nullptr) bytes_.resize(most * record_bytes);
  std::byte* const bytes = room != nullptr ? room : bytes_.data();
  std::fill_n(bytes, most * record_bytes, std::byte{0});
  valid_.assign(most * slots, 1);

  std::size_t count = 0;
  while (count < most && !ended_) {
    const std::size_t more = file_->read(most - count, bytes + count * record_bytes, &valid_[count * slots]);
    if (more == 0 && size()) file_->blame("it gave fewer records than its header promised");
    ended_ = more == 0 && !file_->is_waiting();
    count += more;
    // Asking again could meet an error, which would take these records with it.
    if (file_->is_live()) break;
  }
  const bool has_nulls = count != 0 && std::memchr(valid_.data(), 0, count * slots) != nullptr;
  const std::int64_t first = std::exchange(next_, next_ + static_cast<std::int64_t>(count));
  ended_ = ended_ || next_ == size();
  return {first, count, bytes, has_nulls ? valid_.data() : nullptr};
}

} // namespace rql::host
