// Lines that come from a live source, such as those of CSV, and that a reader plugin turns into records.
//
// Each passage gets a reader of its own. A sensor names its columns only once, so the feed remembers that header, and
// a reader whose passage has none is given it first. Where the header changes, a new reader takes over.
// A reader that takes over in the middle of a sender's lines is likewise given those that its options have it pass
// over.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/input/live.hpp"

namespace rql::input {
namespace {

/// Whether the cells of a line name every field, and none of them is a number.
bool names_fields(std::string_view line, const value::Schema& schema) {
  constexpr std::string_view padding = " \t\r\n\"";
  const std::string_view separators = line.find_first_of(",;\t|") != std::string_view::npos ? ",;\t|" : " ";
  std::vector<std::string> cells;
  for (std::size_t at = 0; (at = line.find_first_not_of(padding, at)) != std::string_view::npos; ++at) {
    if (line[at] == '-' || (line[at] >= '0' && line[at] <= '9')) return false;
    const std::size_t end = std::min(line.find_first_of(separators, at), line.size());
    const std::string_view cell = line.substr(at, end - at);
    cells.push_back(lower_case(cell.substr(0, cell.find_last_not_of(padding) + 1)));
    at = end;
  }
  const std::vector<std::string> names = field_names(cells);
  return std::ranges::all_of(
      schema, [&](const value::Field& field) { return std::ranges::count(names, lower_case(field.name)) > 0; });
}

/// Whether the declaration leaves it to a header, if one comes, to say which column is which.
bool heeds_header(const host::Declaration& declaration) {
  const host::WrittenOption* const header = declaration.find("header");
  return (header == nullptr || lower_case(header->text) != "false") && declaration.find("skip") == nullptr;
}

/// The lines at the start that the declaration says are no records.
std::int64_t stated_heading_lines(const host::Declaration& declaration) {
  const auto text_of = [&](std::string_view name) {
    const host::WrittenOption* const option = declaration.find(name);
    return option != nullptr ? lower_case(option->text) : "";
  };
  const auto count_of = [&](std::string_view name) { return std::strtoll(text_of(name).c_str(), nullptr, 10); };
  return count_of("skip") + (text_of("header") == "true" ? 1 + count_of("units") : 0);
}

class LiveLines final : public Live {
public:
  LiveLines(const host::Reader& reader, File file, const Reading& reading)
      : Live(std::move(file), reading, Framing::lines), reader_(reader),
        heeds_header_(heeds_header(reading.declaration)) {
    start_reader();
  }

private:
  void start_reader() {
    const auto on_bad_value = [this](const Diagnostic& fault) { add_bad_value(fault); };
    const auto receive = [this](std::span<std::byte> room) {
      return this->receive({reinterpret_cast<char*>(room.data()), room.size()});
    };
    const auto on_stretch = [this](std::int64_t record) {
      const std::int64_t ahead = recording_ ? std::max<std::int64_t>(record - recording_->next(), 0) : 0;
      restarts_.push_back({next() + ahead, std::chrono::system_clock::now()});
      counts_from_ = record;
    };
    recording_.emplace(reader_, reading_.declaration,
                       host::Surroundings{.on_bad_value = on_bad_value,
                                          .on_remark = reading_.bad_values.report(),
                                          .receive = receive,
                                          .on_stretch = on_stretch});
    has_begun_ = has_new_header_ = false;
    date_.reset();
    // Between the passages of a port, the computer's clock has measured the gap.
    if (!has_shown_start_ || !feed().is_port()) counts_from_ = 0;
  }

  Flow decode(std::size_t most, Batch& batch) override {
    const std::int64_t lines_before = lines_;
    is_at_bare_mark_ = false;
    const std::int64_t first = next() - recording_->next();
    value::Records records;
    try {
      records = recording_->read(most, batch.room(most));
    } catch (const Error& error) {
      // What a sensor says as it starts need not be a table at all.
      if (!feed().is_port() || !(has_new_header_ || feed().mark())) throw;
      add_bad_value(error.diagnostics().front());
      start_reader();
      return Flow::flowing;
    }
    show_start(first);
    batch.append(records);
    follow_date(first);
    // A reader asks for more once it has used what it had, so lines that gave no record do not add up.
    if (lines_ > lines_before) lines_in_reader_ = lines_ - lines_before;
    lines_in_reader_ = std::max<std::int64_t>(lines_in_reader_ - std::ssize(batch), 0);
    if (batch.size() > 0) return Flow::flowing;
    if (!recording_->ended()) return is_at_bare_mark_ ? Flow::ended : Flow::blocked;
    if (!has_new_header_) return Flow::ended;
    start_reader();
    return Flow::flowing;
  }

  /// `first` is the index of the reader's first record.
  void show_start(std::int64_t first) {
    const std::optional<Time> start = recording_->timing().start;
    if (!start || !on_start || !counts_from_) return;
    has_shown_start_ = true;
    on_start(*start + -((first + *std::exchange(counts_from_, std::nullopt)) * reading_.declaration.interval));
  }

  /// A reader learns the date from its first record, which has this index, and again wherever it begins a stretch.
  void follow_date(std::int64_t first) {
    const std::optional<Time> date = recording_->timing().start;
    if (!date || !date->is_dated() || date == date_) return;
    if (!std::exchange(date_, date)) restarts_.push_back({first, std::chrono::system_clock::now()});
    if (!restarts_.empty()) restarts_.back().date = date;
  }

  std::string end_passage() override {
    if (has_begun_) start_reader();
    return "";
  }

  std::optional<std::size_t> receive(std::span<char> room) {
    while (given_ == text_.size()) {
      if (has_new_header_) return 0;
      const std::optional<std::size_t> got = read(room_);
      if (got == 0U && passes_over_dropped_lines()) continue;
      // A reader that has been given nothing can take the next passage as it is.
      is_at_bare_mark_ = got == 0U && !has_begun_;
      if (got.value_or(0) == 0) return is_at_bare_mark_ ? std::nullopt : got;
      take({room_.data(), *got});
    }
    const std::size_t size = text_.copy(room.data(), room.size(), given_);
    given_ += size;
    return size;
  }

  /// Where a column of times places the rows, lines do not count records, and only the reader can measure a gap.
  bool passes_over_dropped_lines() {
    const Mark mark = *feed().mark();
    if (mark.kind != Mark::dropped || !has_time_column(reading_.declaration)) return false;
    feed().pass_mark();
    tell(Severity::warning, fmt::format("the run fell so far behind '{}' that {} lines were dropped",
                                        reading_.declaration.stream, mark.count));
    return true;
  }

  /// Prepares what the reader is to see of these bytes.
  void take(std::string_view bytes) {
    text_ = has_begun_ ? "" : feed().preamble.text;
    given_ = 0;
    keep_preamble(bytes);
    lines_ += std::max(std::ranges::count(bytes, '\n'), std::ranges::count(bytes, '\r'));
    // Among words alone a row may spell the header, but a port's sender can start again without a mark to show it.
    const auto is_text = [](const value::Field& field) { return field.shape.type == Type::string; };
    const bool may_change = feed().is_port() || !std::ranges::all_of(reading_.declaration.schema, is_text);
    while (heeds_header_ && !bytes.empty() && (!has_begun_ || may_change)) {
      const std::string_view line = bytes.substr(0, bytes.find_first_of("\r\n"));
      const std::string_view whole = bytes.substr(0, line.size() + 1);
      const bool is_header = whole.size() > line.size() && names_fields(line, reading_.declaration.schema);
      if (!has_begun_) begin(is_header ? line : "");
      if (is_header && line != feed().header) {
        has_new_header_ = true;
        return feed().put_back(std::string(bytes));
      }
      if (!is_header || !has_begun_) text_ += whole;
      has_begun_ = true;
      bytes.remove_prefix(whole.size());
    }
    text_ += bytes;
    has_begun_ = true;
  }

  void keep_preamble(std::string_view bytes) {
    auto& [text, lines, is_whole] = feed().preamble;
    for (std::size_t end = 0; !is_whole && (end = bytes.find('\n')) != std::string_view::npos; ++lines) {
      const std::string_view line = bytes.substr(0, end + 1);
      const bool is_header = names_fields(line, reading_.declaration.schema);
      const bool is_stated = lines < stated_heading_lines(reading_.declaration);
      // A header that is heeded is remembered by itself.
      is_whole = !is_stated || (is_header && heeds_header_);
      if (is_header ? !heeds_header_ : is_stated) text += line;
      bytes.remove_prefix(line.size());
    }
  }

  void begin(std::string_view own_header) {
    std::string& header = feed().header;
    if (!own_header.empty() || !names_fields(header, reading_.declaration.schema)) header = own_header;
    if (own_header.empty() && !header.empty()) text_ = header + '\n';
    if (policy_.on_header) policy_.on_header(header);
  }

  double records_held() const override { return static_cast<double>(lines_in_reader_); }
  double records_per_byte() const override {
    return static_cast<double>(lines_) / static_cast<double>(std::max<std::int64_t>(bytes_read(), 1));
  }

  const host::Reader& reader_;
  const bool heeds_header_;
  std::vector<char> room_ = std::vector<char>(128 << 10);
  /// For the reader, and how much of it that has had.
  std::string text_;
  std::size_t given_ = 0;
  bool has_begun_ = false;
  bool has_new_header_ = false;
  bool is_at_bare_mark_ = false;
  std::int64_t lines_ = 0;
  std::int64_t lines_in_reader_ = 0;
  std::optional<Time> date_;
  /// The reader's record that its start is the time of, until `on_start` has been told.
  std::optional<std::int64_t> counts_from_;
  bool has_shown_start_ = false;
  std::optional<host::Recording> recording_;
};

} // namespace

bool has_time_column(const host::Declaration& declaration) {
  const host::WrittenOption* const column = declaration.find("time");
  return column != nullptr && lower_case(column->text) != "false";
}

std::unique_ptr<Source> live_lines(const host::Reader& reader, File file, const Reading& reading) {
  return std::make_unique<LiveLines>(reader, std::move(file), reading);
}

} // namespace rql::input
