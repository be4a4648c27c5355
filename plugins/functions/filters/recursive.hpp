// The recurrence behind every filter of second-order sections, for one signal or for all the slots of a wide column.
#pragma once

#include <rql/recurrence.hpp>

#include "bank.hpp"

class RecursiveFilter {
public:
  /// States the sections as a fact, with the band that they pass if that is known.
  RecursiveFilter(rql::Settings settings, const std::vector<Section>& sections,
                  std::optional<rql::Facts::Band> band = {})
      : RecursiveFilter(sections, sections.size()) {
    rql::Facts facts{.band = band};
    for (const Section& each : sections_)
      facts.sections.insert(facts.sections.end(), {each.b0, each.b1, each.b2, 1, each.a1, each.a2});
    settings.state(facts);
    settings.takes_all_slots(Bank<Lanes>::bytes_for_a_slot(depth_));
  }

  void start(std::size_t slots) {
    if (slots == 1) {
      one_.emplace(sections_);
    } else if (slots >= lanes_in<EightLanes> && has_eight_lanes()) {
      by_eight_.emplace(sections_, depth_, slots);
    } else {
      by_four_.emplace(sections_, depth_, slots);
    }
  }

  /// It is compiled once for all the filters that are made of it.
  [[gnu::noinline]] void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    if (one_) return rql::detail::at_full_speed([&] { one_->step(out, in); });
    by_four_ ? by_four_->step(out, in) : by_eight_->step(out, in);
  }

protected:
  /// As for a Bank.
  RecursiveFilter(std::vector<Section> sections, std::size_t depth) : sections_(std::move(sections)), depth_(depth) {}

private:
  std::vector<Section> sections_;
  std::size_t depth_;
  std::optional<Cascade> one_;
  std::optional<Bank<Lanes>> by_four_;
  std::optional<Bank<EightLanes>> by_eight_;
};
