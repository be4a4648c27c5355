#include "core/host/recording.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <unistd.h>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>
#include <rql/limits.hpp>

#include "core/host/names.hpp"

namespace rql::host {
namespace {

constexpr std::size_t longest_line = 1000;
constexpr std::size_t bytes_skipped_at_once = std::size_t{1} << 20;

std::string_view view(RqlText text) { return {text.data, text.size}; }

std::vector<std::string> slot_names(const value::Schema& schema) {
  std::vector<std::string> names;
  for (const value::Field& field : schema)
    for (std::int64_t i = 0; i < field.count; ++i)
      names.push_back(field.count == 1 ? field.name : fmt::format("{}_{}", field.name, i));
  return names;
}

bool can_be_declared(const RqlSlot& slot) {
  if (slot.type == RQL_STRING) return slot.length > 0 && slot.length <= limits::record_bytes;
  return slot.type >= RQL_BYTE && slot.type <= RQL_DOUBLE && slot.type != RQL_RATIONAL;
}

} // namespace

/// The host's side of the C interface. Nothing that the reader hands in is trusted.
class Recording::File : RqlRequest {
public:
  File(const Reader& reader, Declaration declared, Report on_bad_value)
      : RqlRequest{sizeof(RqlRequest), nullptr, nullptr, 0, report<&File::take_bad_value>, report<&File::take_failure>},
        source_(reader.descriptor()), library_(reader.library), declared_(std::move(declared)),
        on_bad_value_(std::move(on_bad_value)), names_(slot_names(declared_.schema)) {
    for (const value::Field& field : declared_.schema)
      for (std::int64_t i = 0; i < field.count; ++i) {
        const std::string& name = names_[slots_.size()];
        slots_.push_back({{name.data(), name.size()},
                          static_cast<RqlType>(field.shape.type),
                          static_cast<std::size_t>(field.shape.length)});
      }
    path = declared_.path.c_str();
    slots = slots_.data();
    slot_count = slots_.size();
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(); }

  /// Starts, or starts again, at record 0.
  void open() {
    close();
    if (::access(path, R_OK) != 0) throw io_error("open", path);
    header_ = {sizeof(RqlHeader), nullptr, 0, 0, 1, -1, nullptr};
    const RqlStatus status = source_.open(this, &header_, &state_);
    is_open_ = status == RQL_OK;
    check(status);
    if (header_.slots == nullptr || header_.slot_count == 0) blame("its header has no slots");
    for (const RqlSlot& slot : std::span(header_.slots, header_.slot_count))
      if (!can_be_declared(slot))
        blame(fmt::format("its slot '{}' cannot be declared: a STRING needs a length, and a RATIONAL is not possible",
                          abridged(view(slot.name))));
    if (header_.interval_numerator != 0 && (header_.interval_numerator < 0 || header_.interval_denominator <= 0))
      blame("its header has an interval that is not positive");
    if (!slots_.empty()) compare_with_header();
  }

  std::size_t read(std::size_t capacity, std::byte* bytes, std::uint8_t* valid) {
    RqlRecords records{sizeof(RqlRecords), capacity, bytes, valid, 0};
    check(source_.read(this, state_, &records));
    if (records.count > capacity) blame("it gave more records than there was room for");
    return records.count;
  }

  void jump(std::int64_t record) { check(source_.seek(this, state_, record)); }

  bool can_jump() const { return source_.seek != nullptr && records(); }
  std::optional<std::int64_t> records() const {
    return header_.records >= 0 ? std::optional(header_.records) : std::nullopt;
  }
  std::span<const char* const> other_files() const { return items_of(header_.other_files); }
  const Declaration& declared() const { return declared_; }

  /// The declaration, with whatever the header says otherwise put right.
  Declaration corrected() const {
    Declaration right = declared_;
    if (header_.interval_numerator != 0) right.interval = {header_.interval_numerator, header_.interval_denominator};
    if (header_.slot_count == slots_.size()) return right;
    right.schema.clear();
    for (std::string& name : header_names()) {
      const RqlSlot& slot = header_.slots[right.schema.size()];
      const auto length = static_cast<std::int64_t>(slot.type == RQL_STRING ? slot.length : 0);
      right.schema.push_back({std::move(name), {Type{slot.type}, length}});
    }
    return right;
  }

  std::optional<Diagnostic> misplaced_field() const {
    std::unordered_map<std::string, std::size_t> positions;
    for (const std::string& name : header_names()) positions.emplace(lower_case(name), positions.size());
    for (std::size_t slot = 0; slot < names_.size(); ++slot) {
      const auto found = positions.find(lower_case(names_[slot]));
      if (found == positions.end() || found->second == slot) continue;
      return Diagnostic{.place = {path},
                        .message = fmt::format("field '{}' reads slot {} of the file, which calls slot {} by that name",
                                               names_[slot], slot, found->second),
                        .help = {"fields match by position here; 'rql declare' gives the file's own order"}};
    }
    return std::nullopt;
  }

  [[noreturn]] void blame(std::string_view reason) const {
    throw Error(Fault::run, fmt::format("source reader '{}' ({}) failed: {}", source_.name, library_, reason), {path});
  }

private:
  std::vector<std::string> header_names() const {
    std::vector<std::string> labels;
    for (const RqlSlot& slot : std::span(header_.slots, header_.slot_count)) labels.emplace_back(view(slot.name));
    return field_names(labels);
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
    on_bad_value_ ? on_bad_value_(problem) : take_failure(problem);
  }

  Diagnostic diagnostic(const RqlProblem& problem) const {
    std::vector<std::string> lines;
    for (std::string_view rest = view(problem.message); lines.empty() || !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      lines.push_back(abridged(line, longest_line));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    const std::string file(problem.file.size != 0 ? view(problem.file) : path);
    return {Severity::error, {file, problem.line, problem.column}, lines.front(), {lines.begin() + 1, lines.end()}};
  }

  void check(RqlStatus status) const {
    if (stopped_) std::rethrow_exception(stopped_);
    if (status != RQL_OK) blame("it stopped without giving a reason");
  }

  void compare_with_header() const {
    const Declaration right = corrected();
    const auto contradiction = [&](std::string_view said, std::string_view found) {
      return Error(Fault::run,
                   fmt::format("Stream '{}' declares {}, but its file has {}", declared_.stream, said, found), {path},
                   {"write " + abridged(right.to_string(), 4 * longest_line)});
    };
    if (header_.slot_count != slots_.size())
      throw contradiction(fmt::format("{} slot{}", slots_.size(), slots_.size() == 1 ? "" : "s"),
                          std::to_string(header_.slot_count));
    if (right.interval != declared_.interval)
      throw contradiction(fmt::format("an interval of {} s", declared_.interval.to_string()),
                          fmt::format("one of {} s", right.interval.to_string()));
  }

  void close() {
    if (std::exchange(is_open_, false)) source_.close(state_);
  }

  const RqlSource& source_;
  std::string library_;
  Declaration declared_;
  Report on_bad_value_;
  std::vector<std::string> names_;
  std::vector<RqlSlot> slots_;
  RqlHeader header_{};
  void* state_ = nullptr;
  bool is_open_ = false;
  std::exception_ptr stopped_;
};

Declaration describe(const Reader& reader, const std::string& path) {
  const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  Recording::File file(reader, {name_for(name.substr(0, name.rfind('.')), "recording"), {}, 0, path}, {});
  file.open();
  return file.corrected();
}

Recording::Recording(const Reader& reader, const Declaration& declaration, Report on_bad_value)
    : file_(std::make_unique<File>(reader, declaration, std::move(on_bad_value))) {
  file_->open();
}

Recording::Recording(Recording&&) noexcept = default;
Recording::~Recording() = default;

std::optional<std::int64_t> Recording::size() const { return file_->records(); }

std::vector<std::string> Recording::other_files() const {
  return {file_->other_files().begin(), file_->other_files().end()};
}

std::optional<Diagnostic> Recording::misplaced_field() const { return file_->misplaced_field(); }

bool Recording::can_jump() const { return file_->can_jump(); }

void Recording::seek(std::int64_t record) {
  if (size()) record = std::min(record, *size());
  if (record == next_) return;
  if (can_jump()) {
    ended_ = record == *size();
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

value::Records Recording::read(std::size_t most) {
  const std::size_t record_bytes = value::record_bytes(file_->declared().schema);
  const std::size_t slots = value::slot_count(file_->declared().schema);
  if (size()) most = std::min(most, static_cast<std::size_t>(*size() - next_));
  bytes_.assign(ended_ ? 0 : most * record_bytes, std::byte{0});
  valid_.assign(ended_ ? 0 : most * slots, 1);

  std::size_t count = 0;
  while (count < most && !ended_) {
    const std::size_t more = file_->read(most - count, &bytes_[count * record_bytes], &valid_[count * slots]);
    if (more == 0 && size()) file_->blame("it gave fewer records than its header promised");
    ended_ = more == 0;
    count += more;
  }
  const bool has_nulls = count != 0 && std::memchr(valid_.data(), 0, count * slots) != nullptr;
  const std::int64_t first = std::exchange(next_, next_ + static_cast<std::int64_t>(count));
  ended_ = ended_ || next_ == size();
  return {first, count, bytes_.data(), has_nulls ? valid_.data() : nullptr};
}

} // namespace rql::host
