// Recordings whose signals may differ in rate. A declaration reads signals of one rate, chosen by the option `signals`.
#pragma once

#include <algorithm>
#include <array>
#include <ctime>
#include <map>

#include <rql/names.hpp>
#include <rql/source.hpp>
#include <rql/spelling.hpp>

namespace rql {

inline Option signals_option() {
  return option<std::string_view>("signals", "the signals to read, in order, as in 'II, V'", "");
}

/// The interval itself if its terms fit 32 bits, and otherwise the last convergent of its continued fraction that does.
/// That is off by less than one part in 2^31 times its own numerator.
inline Fraction nearest_interval(const Fraction& interval) {
  std::array<Fraction::Term, 2> above{0, 1};
  std::array<Fraction::Term, 2> below{1, 0};
  Fraction best = 0;
  for (Fraction rest = interval; best != interval; rest = best == interval ? rest : 1 / (rest - rest.floor())) {
    above = {above[1], rest.floor() * above[1] + above[0]};
    below = {below[1], rest.floor() * below[1] + below[0]};
    if (!Fraction(above[1], below[1]).is_small()) break;
    best = {above[1], below[1]};
  }
  if (best == 0) throw SourceError(format("an interval of {} s is out of range", interval));
  return best;
}

/// A date and time as a header gives them, in no known zone.
inline Time local_time(std::tm parts) { return Time::local(::timegm(&parts)); }

struct SignalInfo {
  std::string label;
  Fraction interval;
  /// The type that `rql declare` gives it.
  Type type;
};

class SignalChoice {
public:
  /// Without the option it takes the signals that the fields name, or else all of the declared rate. Throws
  /// SourceError.
  SignalChoice(const SourceFile& file, std::vector<SignalInfo> signals) : signals_(std::move(signals)) {
    for (const SourceSlot& slot : file.slots())
      if (slot.shape.type == Type::string)
        throw SourceError(format("the STRING field '{}' cannot hold samples\n"
                                 "declare it as INTEGER for raw values, or as DOUBLE for physical units",
                                 slot.name));
    for (const SignalInfo& signal : signals_) labels_.push_back(signal.label);
    names_ = field_names(labels_);
    if (const auto list = file.option<std::string_view>("signals")) {
      groups_.push_back(listed(*list));
      return;
    }
    if (Group group = named(file.slots()); !group.empty()) {
      groups_.push_back(std::move(group));
      return;
    }
    group_by_rate();
    spells_options_ = groups_.size() > 1;
    if (spells_options_ && !file.slots().empty()) keep_declared_rate(file);
    if (const std::size_t slots = file.slots().size(); slots != 0 && slots < chosen().size())
      throw SourceError(format("the declaration has {} slot{}, but the file has {} signals\n"
                               "say which to read, as in: WITH ({})\n'rql declare' prints a statement for them all",
                               slots, slots == 1 ? "" : "s", chosen().size(),
                               option_for({chosen().begin(), chosen().begin() + static_cast<std::ptrdiff_t>(slots)})));
    for (std::size_t slot = 0; slot < std::min(file.slots().size(), chosen().size()); ++slot)
      if (const auto other = find(file.slots()[slot].name); other && other != chosen()[slot])
        throw SourceError(format("the field '{}' is named after one signal, but its place is that of '{}'\n"
                                 "name every field after its signal, or list the signals, as in: WITH ({})",
                                 file.slots()[slot].name, labels_[chosen()[slot]], option_for(chosen())));
  }

  /// For each slot, the position of its signal.
  const std::vector<std::size_t>& chosen() const { return groups_.front(); }

  /// All but the number of records. If nothing is declared, it has one declaration for each rate.
  SourceHeader header() const {
    SourceHeader first = header_of(groups_.front());
    for (std::size_t i = 1; i < groups_.size(); ++i) first.others.push_back(header_of(groups_[i]));
    return first;
  }

private:
  using Group = std::vector<std::size_t>;

  SourceHeader header_of(const Group& group) const {
    SourceHeader header{.slots = {}, .interval = signals_[group.front()].interval};
    for (const std::size_t signal : group) header.slots.push_back({names_[signal], {signals_[signal].type}});
    if (spells_options_) header.with = option_for(group);
    return header;
  }

  /// A label stands for its signal only if it is plain and its own.
  std::string option_for(const Group& group) const {
    std::string list;
    for (const std::size_t signal : group) {
      const std::string& label = labels_[signal];
      const bool is_plain = std::ranges::all_of(label, [](char c) { return c >= ' ' && c < '\x7F' && c != ','; });
      list +=
          (list.empty() ? "" : ", ") + (is_plain && find(label) == signal && !label.empty() ? label : names_[signal]);
    }
    return "signals = " + string_literal(list);
  }

  std::string rates() const {
    std::string lines;
    for (const Group& group : groups_)
      lines += format("\nfor an interval of {}: WITH ({})", signals_[group.front()].interval, option_for(group));
    return lines;
  }

  void group_by_rate() {
    std::map<Fraction, std::size_t> positions;
    for (std::size_t signal = 0; signal < signals_.size(); ++signal) {
      const auto [entry, is_new] = positions.try_emplace(signals_[signal].interval, groups_.size());
      if (is_new) groups_.emplace_back();
      groups_[entry->second].push_back(signal);
    }
  }

  void keep_declared_rate(const SourceFile& file) {
    const auto fits = std::ranges::find_if(groups_, [&](const Group& group) {
      return signals_[group.front()].interval == file.interval() && group.size() == file.slots().size();
    });
    if (fits == groups_.end())
      throw SourceError("the file's signals differ in rate, and a declaration reads signals of one rate" + rates() +
                        "\n'rql declare' prints a statement for each");
    groups_ = {*fits};
  }

  /// By its label, then in any case, then by the name that `rql declare` gives it.
  std::optional<std::size_t> find(std::string_view name) const {
    if (std::ranges::count(labels_, name) == 1) return std::ranges::find(labels_, name) - labels_.begin();
    const auto is_alike = [lower = lower_case(name)](const std::string& each) { return lower_case(each) == lower; };
    for (const std::vector<std::string>* spellings : {&labels_, &names_})
      if (std::ranges::count_if(*spellings, is_alike) == 1)
        return std::ranges::find_if(*spellings, is_alike) - spellings->begin();
    return std::nullopt;
  }

  /// Empty unless each slot has the name of a signal, and all those have one rate.
  Group named(const std::vector<SourceSlot>& slots) const {
    Group group;
    for (const SourceSlot& slot : slots) {
      // Most often the slots are the signals in order, of which there may be thousands.
      const bool is_in_place = group.size() < names_.size() && names_[group.size()] == slot.name;
      const std::optional<std::size_t> signal = is_in_place ? group.size() : find(slot.name);
      if (!signal || (!group.empty() && signals_[*signal].interval != signals_[group.front()].interval)) return {};
      group.push_back(*signal);
    }
    return group;
  }

  Group listed(std::string_view list) {
    Group group;
    for (std::size_t start = 0; start <= list.size();) {
      const auto until = [&](std::size_t end) {
        std::string_view name = list.substr(start, end - start);
        while (name.starts_with(' ')) name.remove_prefix(1);
        while (name.ends_with(' ')) name.remove_suffix(1);
        return name;
      };
      // A label may hold a comma itself.
      std::size_t end = std::min(list.find(',', start), list.size());
      const std::size_t next = std::min(list.find(',', end + 1), list.size());
      if (!find(until(end)) && find(until(next))) end = next;
      const std::optional<std::size_t> signal = find(until(end));
      if (!signal) refuse_name(until(end));
      group.push_back(*signal);
      if (signals_[*signal].interval != signals_[group.front()].interval) {
        group_by_rate();
        throw SourceError(
            format("the signals '{}' and '{}' differ in rate, and a declaration reads signals of one rate{}",
                   labels_[group.front()], labels_[*signal], rates()));
      }
      start = end + 1;
    }
    return group;
  }

  [[noreturn]] void refuse_name(std::string_view name) const {
    NearestName nearest(name);
    std::string all;
    for (const std::string& each : names_) {
      nearest.consider(each);
      all += (all.empty() ? "" : ", ") + each;
    }
    throw SourceError(format("the file has {} signal '{}'\n{}its signals are {}",
                             std::ranges::count(labels_, name) > 1 ? "more than one" : "no", name.substr(0, 80),
                             nearest.best().empty() ? "" : format("did you mean '{}'?\n", nearest.best()), all));
  }

  std::vector<SignalInfo> signals_;
  std::vector<std::string> labels_;
  std::vector<std::string> names_;
  std::vector<Group> groups_;
  bool spells_options_ = false;
};

} // namespace rql
