#include "apps/verify/random/pattern_plan.hpp"

#include <algorithm>

#include "apps/verify/random/random_expression.hpp"
#include "apps/verify/random/sketching.hpp"
#include "core/pipeline/fragments.hpp"
#include "core/plan/streams.hpp"

namespace rql::check {
namespace {

using plan::NodeId;

class PatternFiller {
public:
  PatternFiller(Dice& dice, const Repertoire& repertoire, const host::Functions& functions, std::string_view text)
      : dice_(dice), repertoire_(repertoire), functions_(functions), pattern_(pipeline::parse_pattern(text)),
        tree_(pattern_.tree) {}

  std::optional<Sketch> make() {
    const auto some_type = [this] {
      return dice_.one_of({Type::integer, Type::integer, Type::float32, Type::float32, Type::float64, Type::float64,
                           Type::uint, Type::byte});
    };
    // A frequency that the pattern spells out suits only some rates.
    Declaration source{"a", {}, dice_.one_of<Fraction>({1, 1, {1, 100}, {1, 1000}, {1, 48'000}})};
    tree_.for_each(pattern_.top, [&](NodeId node) {
      // So that a duration comes to a few records.
      for (const Key key : {Key::duration, Key::earliest, Key::latest})
        if (const Fraction time = tree_.fraction(node, key); time != 0)
          source.interval = std::max(time, -time) / dice_.between(1, 8);
    });
    Scope scope{{}, source.interval};
    const std::optional<Type> common = dice_.percent(70) ? std::optional(some_type()) : std::nullopt;
    for (std::int64_t slot = 0; slot < 3; ++slot) {
      source.columns.push_back({column_name(slot), {common ? *common : some_type()}});
      scope.slots.push_back({{Term::Form::slot, "a", {}, {}, slot}, source.columns.back().shape});
    }
    scope.allows_text = false;
    ExpressionMaker maker(dice_, repertoire_, repertoire_.palette(dice_, false), scope);

    Select select{.name = "q1", .from = {Term::Form::stream, "a"}};
    for (auto count = dice_.between(1, 4); count > 0; --count) {
      std::optional<Term> field = filled(maker, scope, select);
      if (!field) return std::nullopt;
      select.fields.push_back(*std::move(field));
    }
    return Sketch{{std::move(source)}, {std::move(select)}};
  }

private:
  std::optional<Term> filled(ExpressionMaker& maker, const Scope& scope, Select& select) {
    TermsByName terms;
    tree_.for_each(pattern_.top, [&](NodeId node) {
      if (const auto call = host::parts_of_call(tree_, functions_, node)) fill_call(node, *call, scope, select, terms);
      if (tree_.kind(node) == Kind::parameter) choose_number(plan::name(tree_, node), dice_.between(0, 2), terms);
    });
    tree_.for_each(pattern_.top, [&](NodeId node) {
      if (tree_.kind(node) == Kind::across_call) fill_across(node, terms);
    });
    // Nothing says which names the pass wants to be constants. The first is seldom one.
    std::size_t values = 0;
    tree_.for_each(pattern_.top, [&](NodeId node) {
      if (tree_.kind(node) != Kind::reference || terms.contains(plan::name(tree_, node))) return;
      terms[plan::name(tree_, node)] = dice_.percent(values == 0 ? 10 : 45) ? maker.literal().term
                                       : dice_.percent(75) ? scope.slots[values % scope.slots.size()].term
                                                           : maker.any(1).term;
      ++values;
    });
    return term_of(pattern_, terms, scope.interval);
  }

  /// Gives the number that the name stands for, which is this one unless it has one already.
  std::int64_t choose_number(std::string_view name, std::int64_t number, TermsByName& terms) {
    terms[name] = widths_.try_emplace(name, Term{Term::Form::literal, std::to_string(number)}).first->second;
    return std::stoll(terms[name].name);
  }

  /// The first name within ACROSS that is still free stands for each slot.
  void fill_across(NodeId call, TermsByName& terms) const {
    bool is_filled = false;
    tree_.for_each(call, [&](NodeId node) {
      if (!is_filled && tree_.kind(node) == Kind::reference && tree_.operands(node).empty())
        is_filled = terms.try_emplace(plan::name(tree_, node), Term{Term::Form::slot, "a", {}, {}, -1}).second;
    });
  }

  /// Chooses the width, the offsets and the settings that are names.
  void fill_call(NodeId node, const host::CallParts& call, const Scope& scope, Select& select, TermsByName& terms) {
    const bool is_aggregate = call.aggregate != 0 || (call.function && call.function->form == host::Form::aggregate);
    const bool is_timed = tree_.has(node, Key::duration);
    const bool is_block = is_aggregate && !call.width && !is_timed && tree_.kind(node) != Kind::across_call;
    if (is_block && select.every == 0) select.every = dice_.between(2, 8);
    std::int64_t width = call.width.value_or(is_block ? select.every : 0);
    if (is_timed)
      width = static_cast<std::int64_t>(call.records_in(tree_.fraction(node, Key::duration), scope.interval));
    if (const std::string_view name = pattern_.width_name(node); !name.empty())
      width = choose_number(name, dice_.between(1, dice_.percent(80) ? 8 : 300), terms);
    for (const Key key : {Key::earliest, Key::latest})
      if (const auto [name, is_negated] = pattern_.name_for(node, key); !name.empty())
        choose_number(name, dice_.between(0, 4) * ((key == Key::earliest) == is_negated ? 1 : -1), terms);
    if (call.arguments.empty() || !call.is_setting(call.arguments.size() - 1)) return;

    const host::Function& function = *call.function;
    const std::span<const NodeId> settings = call.arguments.subspan(function.parameters);
    const host::CallSite site{{}, scope.interval, width, is_block};
    for (int tries = 0; tries < 8; ++tries) {
      const auto accepted = repertoire_.find_settings(dice_, function, *function.descriptor->overloads[0], site);
      if (!accepted || accepted->settings.size() < settings.size()) continue;
      for (std::size_t at = 0; at < settings.size(); ++at)
        if (tree_.kind(settings[at]) == Kind::reference)
          terms.try_emplace(plan::name(tree_, settings[at]), Term{Term::Form::literal, accepted->settings[at]});
      return;
    }
  }

  Dice& dice_;
  const Repertoire& repertoire_;
  const host::Functions& functions_;
  host::Pattern pattern_;
  const plan::Plan& tree_;
  /// A name that is a width, an offset or an index is a whole number wherever else it stands.
  TermsByName widths_;
};

} // namespace

std::optional<Sketch> pattern_plan(Dice& dice, const Repertoire& repertoire, const host::Functions& functions,
                                   std::string_view pattern) {
  return PatternFiller(dice, repertoire, functions, pattern).make();
}

} // namespace rql::check
