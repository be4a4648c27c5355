#include "tests/properties/wide_forms.hpp"

namespace rql::naive {
namespace {

using check::Term;

/// The probe `two_seen` gives what `seen` does, and then the complement of that. `two_to_double` negates instead.
constexpr std::string_view two_results = "two_";

Term term_calling(const std::string& name, std::vector<Term> operands = {}, std::int64_t width = 0) {
  return {Term::Form::call, name, std::move(operands), {}, width};
}

Term term_joining(const Term& a, const std::string& sign, const Term& b) { return {Term::Form::infix, sign, {a, b}}; }

Term term_spelt(const std::string& spelling) { return {Term::Form::literal, spelling}; }

class WideForms {
public:
  WideForms(check::Dice& dice, const std::string& name, bool has_channels)
      : dice_(dice), each_{Term::Form::slot, name, {}, {}, -1}, first_{Term::Form::slot, name},
        has_channels_(has_channels) {}

  void fill(check::Select& select) {
    if (dice_.percent(50)) select.where = condition();
    if (dice_.percent(45)) {
      select.every = dice_.between(2, 5);
      select.is_partial = dice_.percent(30);
      if (dice_.percent(25)) select.runs = condition();
      select.is_whole = !select.runs && dice_.percent(25);
    }
    has_blocks_ = select.every > 0;
    if (dice_.percent(45)) {
      select.fields = {dice_.percent(30) ? with_two_results(each_, "k") : wide()};
      return;
    }
    for (const char* name : {"k", "l", "m"})
      if (select.fields.empty() || dice_.percent(50))
        select.fields.push_back(dice_.percent(25) ? with_two_results(first_, name) : narrow());
  }

private:
  Term condition() {
    if (has_channels_ || dice_.percent(50)) return term_joining(first_, ">", term_calling("previous", {first_}));
    return term_joining(across("seen", each_), ">", term_spelt("2000000000"));
  }

  std::string aggregate() { return dice_.one_of({"count", "first", "last", "merged", "seen", "followed", "maximum"}); }

  static Term across(const std::string& name, const Term& argument) {
    Term call = term_calling(name, {argument});
    call.is_across = true;
    return call;
  }

  /// Some of these are NULL wherever the slot is, and some are not, which decides where they must be computed.
  Term of_each_slot() {
    switch (dice_.between(0, 9)) {
    case 0: return term_joining(each_, "-", first_);
    case 1: return term_joining(each_, "*", term_calling("axis"));
    case 2: return term_calling("if", {term_joining(term_calling("axis"), ">", term_spelt("0")), each_});
    case 3: return term_calling("coalesce", {each_, term_spelt("1")});
    case 4: return term_calling("diff", {each_});
    case 5: return term_calling("last", {each_}, 2);
    default: return each_;
    }
  }

  Term folded() {
    return across(dice_.percent(25) ? dice_.one_of({"MIN", "MAX", "AVG", "SUMC"}) : aggregate(), of_each_slot());
  }

  Term narrow() {
    if (has_blocks_ && dice_.percent(25)) return across(aggregate(), term_calling(aggregate(), {each_}));
    if (has_blocks_ && dice_.percent(70)) return term_calling(aggregate(), {folded()});
    if (dice_.percent(15)) return term_calling("remembered", {folded()});
    if (dice_.percent(15)) return term_calling(aggregate(), {folded()}, 3);
    return dice_.percent(10) ? first_ : folded();
  }

  Term wide() {
    Term term = dice_.percent(50) ? each_ : term_joining(each_, "-", folded());
    if (dice_.percent(30)) term = term_calling(dice_.one_of({"diff", "previous", "cumsum", "ffill"}), {term});
    if (dice_.percent(30)) term = term_calling(aggregate(), {term}, dice_.between(2, 7));
    return has_blocks_ && dice_.percent(70) ? term_calling(aggregate(), {term}) : term;
  }

  Term with_two_results(const Term& argument, const std::string& name) {
    Term call = term_calling("two_seen", {argument}, has_blocks_ && dice_.percent(70) ? 0 : 3);
    if (dice_.percent(50)) call = term_calling(dice_.one_of({"two_to_double", "two_remembered"}), {argument});
    if (argument == first_ && dice_.percent(30)) call = across("two_seen", of_each_slot());
    if (call.operands[0] == first_ && call.number == 0 && dice_.percent(30)) call.operands[0] = folded();
    return term_joining(call, "AS", term_spelt(name));
  }

  check::Dice& dice_;
  Term each_;
  Term first_;
  bool has_channels_;
  bool has_blocks_ = false;
};

} // namespace

check::Select random_wide_select(check::Dice& dice, const std::string& name, const Term& from, bool has_channels) {
  check::Select select{name, from};
  WideForms(dice, name, has_channels).fill(select);
  return select;
}

std::vector<Term> one_for_each_result(const Term& item) {
  if (item.form != Term::Form::infix || item.name != "AS") return {item};
  Term call = item.operands[0];
  call.name.erase(0, two_results.size());
  return {call, {Term::Form::prefix, call.name == "to_double" ? "-" : "~", {call}}};
}

} // namespace rql::naive
