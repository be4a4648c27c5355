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
    settings.takes_all_slots(Bank::bytes_for_a_slot(depth_));
  }

  void start(std::size_t slots) {
    if (slots == 1) {
      one_.emplace(sections_);
    } else {
      many_.emplace(sections_, depth_, slots);
    }
  }

  /// It is compiled once for all the filters that are made of it.
  [[gnu::noinline]] void step(rql::Output<std::optional<double>> out, rql::Input<std::optional<double>> in) {
    one_ ? rql::detail::at_full_speed([&] { one_->step(out, in); }) : many_->step(out, in);
  }

protected:
  /// As for a Bank.
  RecursiveFilter(std::vector<Section> sections, std::size_t depth) : sections_(std::move(sections)), depth_(depth) {}

private:
  std::vector<Section> sections_;
  std::size_t depth_;
  std::optional<Cascade> one_;
  std::optional<Bank> many_;
};
