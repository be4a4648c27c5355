#include "apps/verify/random/repertoire.hpp"

#include <algorithm>
#include <array>

#include "apps/verify/random/sketch.hpp"
#include "core/pipeline/libraries.hpp"

namespace rql::check {
namespace {

constexpr int tries_for_settings = 150;

/// Whether its calls are words of level 1.
bool is_classic(const host::Function& function) { return !function.has_life_cycle && !function.takes_index; }

/// What a setting commonly is.
enum class Meaning { count, share, hertz, seconds };

Fraction plausible_number(Dice& dice, Meaning meaning, const Fraction& interval) {
  switch (meaning) {
  case Meaning::count: return dice.one_of({0, 1, 1, 2, 2, 3, 4, 4, 8, 16, -1, 100});
  case Meaning::share: return dice.one_of<Fraction>({{1, 10}, {1, 4}, {1, 2}, {9, 10}, {1, 100}});
  case Meaning::hertz: return dice.one_of<Fraction>({{1, 20}, {1, 10}, {1, 5}, {1, 4}, {2, 5}}) / interval;
  case Meaning::seconds: return dice.one_of<Fraction>({1, 2, 3, {1, 2}, {3, 2}, {2, 3}}) * interval;
  }
  return 1;
}

/// Several settings tend to be of one kind and ascending, as the edges of a band are.
std::vector<Fraction> plausible_numbers(Dice& dice, const Fraction& interval) {
  const auto any_meaning = [&] { return static_cast<Meaning>(dice.between(0, 3)); };
  const Meaning meaning = any_meaning();
  std::vector<Fraction> numbers(dice.one_of({1, 1, 2, 2, 3}));
  for (Fraction& number : numbers) number = plausible_number(dice, meaning, interval);
  if (dice.percent(70)) std::ranges::sort(numbers);
  if (dice.percent(30)) numbers.back() = plausible_number(dice, any_meaning(), interval);
  return numbers;
}

} // namespace

bool is_third_party(const host::Function& function, const pipeline::Deployment& deployment) {
  return !deployment.libraries().is_bundled(function.library);
}

Repertoire::Repertoire(const pipeline::Deployment& deployment, const std::function<bool(const host::Function&)>& admits)
    : deployment_(deployment) {
  for (const host::Function& function : deployment.functions().all()) {
    if (admits && !admits(function)) continue;
    if (function.results > 1) {
      several_.push_back(&function);
      continue;
    }
    all_.push_back(&function);
    (is_classic(function) ? classic_ : others_).push_back(&function);
    if (is_third_party(function, deployment)) third_party_.push_back(&function);
  }
  for (const auto& [name, content] : setting_files()) files_.try_emplace(name, content);
  for (const host::Function* function : others_) note_facts(*function);
}

void Repertoire::note_facts(const host::Function& function) {
  const bool is_aggregate = function.form == host::Form::aggregate;
  if (!is_aggregate && function.form != host::Form::recurrence) return;
  // Some settings state nothing, such as a band that is too narrow to hold a bin.
  Dice dice(0);
  for (int tries = 0; tries < 3; ++tries) {
    const auto accepted =
        find_settings(dice, function, *function.descriptor->overloads[0], {{}, 1, is_aggregate ? 20 : 0});
    if (!accepted) return;
    const Facts& facts = accepted->facts;
    const std::array stated{!facts.sections.empty(), !facts.taps.empty(), facts.spectral_sum.has_value(),
                            facts.quantile.has_value()};
    if (const auto* const kind = std::ranges::find(stated, true); kind != stated.end())
      return families_[static_cast<int>(kind - stated.begin())].push_back(&function);
  }
}

Palette Repertoire::family(Dice& dice) const {
  Palette palette;
  if (families_.empty()) return palette;
  const Functions& members = std::next(families_.begin(), dice.between(0, std::ssize(families_) - 1))->second;
  for (auto count = dice.between(1, 2); count > 0; --count) palette.functions.push_back(dice.one_of(members));
  return palette;
}

const host::Function* Repertoire::find(std::string_view name) const {
  const auto found = std::ranges::find(all_, name, &host::Function::name);
  return found != all_.end() ? *found : nullptr;
}

bool Repertoire::has_bundled(std::string_view name) const {
  const host::Function* const function = deployment_.functions().find(name);
  return function != nullptr && !is_third_party(*function, deployment_);
}

Palette Repertoire::palette(Dice& dice, bool has_new_forms) const {
  Palette palette{{}, has_new_forms};
  const auto take = [&](const Functions& from, std::int64_t count) {
    for (; count > 0 && !from.empty(); --count)
      if (const host::Function* const function = dice.one_of(from); has_new_forms || is_classic(*function))
        palette.functions.push_back(function);
  };
  take(classic_, dice.between(2, 4));
  take(others_, dice.between(2, 5));
  take(third_party_, dice.between(0, 2));
  return palette;
}

std::optional<Repertoire::Accepted> Repertoire::find_settings(Dice& dice, const host::Function& function,
                                                              const RqlOverload& overload, host::CallSite site) const {
  if (!function.has_life_cycle) return Accepted{};
  const int try_with_none = dice.percent(70) ? 0 : 5;
  for (int attempt = 0; attempt < tries_for_settings; ++attempt) {
    std::vector<std::string> spellings;
    site.settings.clear();
    if (attempt != try_with_none && dice.percent(10)) {
      const auto& [name, file] = *std::next(files_.begin(), dice.between(0, std::ssize(files_) - 1));
      spellings.push_back("'" + name + "'");
      site.settings.emplace_back(file.path());
    } else if (attempt != try_with_none) {
      for (const Fraction& number : plausible_numbers(dice, site.interval)) {
        spellings.push_back(spelled(number));
        site.settings.emplace_back(number);
      }
    }
    try {
      const host::PreparedCall prepared(function, overload, site);
      return Accepted{spellings, prepared.operation(), site, prepared.facts()};
    } catch (const host::PreparedCall::Refusal&) {
      continue;
    }
  }
  return std::nullopt;
}

const std::map<std::string, std::string>& Repertoire::setting_files() {
  // A filter is computed in another way only if it has some hundreds of taps.
  const auto long_column = [] {
    std::string text;
    for (int tap = 0; tap < 211; ++tap) text += std::to_string((tap * tap % 17 - 8) / 64.0) + '\n';
    return text;
  };
  static const std::map<std::string, std::string> files{
      {"column.dat", "0.25\n-0.5\n2\n1\n"}, {"long.dat", long_column()}, {"rows.dat", "0.25 0.5 0.25 1 -0.5 0.25\n"}};
  return files;
}

std::string Repertoire::with_real_paths(std::string query) const {
  for (const auto& [name, file] : files_)
    for (std::size_t at = query.find(name); at != std::string::npos; at = query.find(name, at))
      query.replace(at, name.size(), file.path());
  return query;
}

} // namespace rql::check
