// Annotations as a source: each is the record nearest to its time, and the records between them are NULL.
#pragma once

#include <algorithm>
#include <variant>

#include <rql/names.hpp>
#include <rql/source.hpp>

namespace rql {

inline Option nth_option() {
  return option<std::int64_t>("nth", "which to read of the annotations that fall on one record, from 1", "");
}

struct Event {
  /// A value may have both forms, as a code has its symbol and its number. The field's type chooses.
  struct Value {
    std::optional<std::string> text = {};
    std::optional<double> number = {};
  };

  /// In seconds from the start of the recording.
  Fraction onset;
  /// One for each column.
  std::vector<Value> values;
};

struct Annotations {
  /// The width of a STRING is left to be measured.
  std::vector<SourceSlot> columns;
  /// How many of the columns `rql declare` writes.
  std::size_t usual_columns = 0;
  std::vector<Event> events = {};
  /// The interval that suits the onsets.
  Fraction interval = 1;
  /// Of the recording, so that a join with its signals does not end at the last event.
  Fraction seconds = 0;
  std::optional<Time> start = {};
  std::vector<std::string> other_files = {};
  /// The options that lead to these, as between the brackets of WITH.
  std::string with = {};
};

class EventReader {
public:
  /// Any interval may be declared. Throws SourceError.
  EventReader(const SourceFile& file, Annotations annotations)
      : file_(file), all_(std::move(annotations)), interval_(file.interval() != 0 ? file.interval() : all_.interval),
        nth_(file.option<std::int64_t>("nth")) {
    if (nth_ && *nth_ < 1) throw SourceError(format("the option 'nth' counts from 1, so it cannot be {}", *nth_));
    std::ranges::stable_sort(all_.events, {}, &Event::onset);
    choose_columns();
    place_events();
  }

  SourceHeader header() const {
    SourceHeader header{.slots = {}, .interval = interval_};
    for (const std::size_t column : chosen_) header.slots.push_back(all_.columns[column]);
    std::vector<SourceHeader> others;
    for (std::int64_t nth = 2; !nth_ && nth <= most_at_once_; ++nth) others.emplace_back(header).with = options(nth);
    header.with = others.empty() ? all_.with : options(1);
    header.others = std::move(others);
    header.records = end_ - first_;
    header.other_files = all_.other_files;
    header.start = all_.start;
    if (first_ != 0) header.start = all_.start.value_or(Time::plain(0)) + first_ * interval_;
    return header;
  }

  std::size_t read(RecordBuffer& records) {
    const std::int64_t from = first_ + next_;
    const auto count = std::min<std::size_t>(records.capacity(), end_ - from);
    std::memset(records.valid(), 0, count * chosen_.size());
    next_ += static_cast<std::int64_t>(count);
    for (auto each = std::ranges::lower_bound(placed_, from, {}, &Placed::index);
         each != placed_.end() && each->index < first_ + next_; ++each)
      for (std::size_t slot = 0; slot < chosen_.size(); ++slot) {
        const auto& [text, number] = all_.events[each->event].values[chosen_[slot]];
        if (text && (!number || file_.slots()[slot].shape.type == Type::string)) {
          records.set(each->index - from, slot, *text);
        } else if (number) {
          records.set(each->index - from, slot, *number);
        }
      }
    return count;
  }

  void seek(std::int64_t record) { next_ = record; }

private:
  struct Placed {
    std::int64_t index;
    std::size_t event;
  };

  std::string options(std::int64_t nth) const {
    return format("{}{}nth = {}", all_.with, all_.with.empty() ? "" : ", ", nth);
  }

  /// Fields match by name if every one does, and otherwise by position.
  void choose_columns() {
    for (std::size_t column = 0; column < all_.columns.size(); ++column)
      if (Shape& shape = all_.columns[column].shape; shape.type == Type::string) {
        shape.length = 1;
        for (const Event& event : all_.events)
          if (const auto& text = event.values[column].text) shape.length = std::max(shape.length, std::ssize(*text));
      }
    for (const SourceSlot& slot : file_.slots())
      if (const auto found = std::ranges::find(all_.columns, lower_case(slot.name), &SourceSlot::name);
          found != all_.columns.end())
        chosen_.push_back(found - all_.columns.begin());
    if (!chosen_.empty() && chosen_.size() == file_.slots().size()) return;
    chosen_.resize(file_.slots().empty() ? all_.usual_columns : std::min(file_.slots().size(), all_.columns.size()));
    std::iota(chosen_.begin(), chosen_.end(), 0);
  }

  void place_events() {
    constexpr std::int64_t farthest = std::int64_t{1} << 60;
    const auto checked = [](Fraction::Term index) {
      if (index < -farthest || index > farthest) throw SourceError("the annotations span too many records");
      return static_cast<std::int64_t>(index);
    };
    end_ = checked((all_.seconds / interval_).ceil());
    std::int64_t at_once = 0;
    std::int64_t previous = 0;
    for (std::size_t event = 0; event < all_.events.size(); ++event) {
      const std::int64_t index = checked((all_.events[event].onset / interval_ + Fraction(1, 2)).floor());
      at_once = std::exchange(previous, index) == index ? at_once + 1 : 1;
      most_at_once_ = std::max(most_at_once_, at_once);
      first_ = std::min(first_, index);
      end_ = std::max(end_, index + 1);
      if (at_once == nth_.value_or(1)) placed_.push_back({index, event});
      if (at_once > 1 && !nth_ && !file_.slots().empty())
        throw SourceError(format("two annotations fall on one record, at {} s\n"
                                 "to read the first of each record: WITH ({})\n"
                                 "'rql declare' prints a statement for the others too",
                                 all_.events[event].onset.to_double(), options(1)));
    }
  }

  const SourceFile& file_;
  Annotations all_;
  Fraction interval_;
  std::optional<std::int64_t> nth_;
  /// For each slot, its column.
  std::vector<std::size_t> chosen_;
  std::vector<Placed> placed_;
  std::int64_t most_at_once_ = 0;
  /// Counted from the start of the recording, which an annotation may precede.
  std::int64_t first_ = 0;
  std::int64_t end_ = 0;
  std::int64_t next_ = 0;
};

/// The reader of a format that holds both signals and annotations. `find_annotations` gives none if signals are meant.
template <class SignalReader, std::optional<Annotations> (*find_annotations)(const SourceFile&)>
class SignalsOrEvents {
public:
  explicit SignalsOrEvents(const SourceFile& file) : reader_(open(file)) {}

  SourceHeader header() const {
    return std::visit([](const auto& reader) { return reader.header(); }, reader_);
  }
  std::size_t read(RecordBuffer& records) {
    return std::visit([&](auto& reader) { return reader.read(records); }, reader_);
  }
  void seek(std::int64_t record) {
    std::visit([&](auto& reader) { reader.seek(record); }, reader_);
  }

private:
  using Reader = std::variant<SignalReader, EventReader>;

  static Reader open(const SourceFile& file) {
    std::optional<Annotations> annotations = find_annotations(file);
    if (file.option<std::string_view>("signals") && annotations)
      throw SourceError("the option 'signals' does not apply to annotations");
    if (annotations) return Reader(std::in_place_index<1>, file, *std::move(annotations));
    if (file.option<std::int64_t>("nth")) throw SourceError("the option 'nth' applies only to annotations");
    return Reader(std::in_place_index<0>, file);
  }

  Reader reader_;
};

} // namespace rql
