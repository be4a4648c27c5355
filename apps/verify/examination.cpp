#include "apps/verify/examination.hpp"

#include <algorithm>
#include <utility>

#include "apps/verify/random/repertoire.hpp"
#include "core/plan/compare.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/parser.hpp"

namespace rql::check {
namespace {

using plan::NodeId;

/// Tiny batches are slow, so they are tried on the start of the data only.
constexpr std::int64_t ticks_in_tiny_batches = 2000;

void ignore_message(const Diagnostic& /*message*/) {}

Choice flipped(Choice choice, std::size_t part) {
  choice[part].flip();
  return choice;
}

void add_third_party_calls(const plan::Plan& plan, NodeId top, const pipeline::Deployment& deployment,
                           std::set<std::string>& names) {
  plan.for_each(top, [&](NodeId node) {
    if (!is_call(plan.kind(node))) return;
    const host::Function* const function = deployment.functions().find(plan::name(plan, node));
    if (function != nullptr && is_third_party(*function, deployment)) names.insert(function->name);
  });
}

/// Those in the field that differs, in its stream's windows and FROM, and in the substrates behind that. The SELECTs
/// that it reads were compared before it.
std::vector<std::string> suspects(const plan::Plan& plan, const Difference& difference,
                                  const pipeline::Deployment& deployment) {
  std::set<std::string> names;
  const NodeId stream = plan.find(difference.stream);
  std::set<NodeId> seen;
  std::vector<NodeId> pending{stream};
  if (difference.field) {
    pending = {plan::fields(plan, stream)[*difference.field], plan::from(plan, stream)};
    std::ranges::copy(plan::window_groups(plan, stream), std::back_inserter(pending));
  }
  while (!pending.empty()) {
    const NodeId top = pending.back();
    pending.pop_back();
    add_third_party_calls(plan, top, deployment, names);
    plan.for_each(top, [&](NodeId node) {
      const NodeId read = plan.kind(node) == Kind::read ? plan.referent(node) : NodeId::none;
      if (read != NodeId::none && plan.kind(read) == Kind::substrate && seen.insert(read).second)
        pending.push_back(read);
    });
  }
  return {names.begin(), names.end()};
}

} // namespace

std::set<std::string> third_party_calls(const plan::Plan& plan, const pipeline::Deployment& deployment) {
  std::set<std::string> names;
  add_third_party_calls(plan, plan.root(), deployment, names);
  return names;
}

Examination::Examination(Variants& variants, run::Options options, Report report)
    : variants_(variants), deployments_(variants.deployments()), options_(std::move(options)),
      report_(report ? std::move(report) : ignore_message) {
  variants_.read_from(options_);
}

Comparison Examination::compare(const Variant& first, const Variant& second, Manner manner) {
  manner.deployment = second.deployment;
  run::Options options = options_;
  if (manner.share_unit > 0) options.ticks = ticks_in_tiny_batches;
  return compare_runs(first.plan, second.plan, *first.deployment, options, manner,
                      std::exchange(report_, ignore_message));
}

const Comparison& Examination::outcome(const Variant& first, const Variant& second) {
  const std::pair key(first.hash, second.hash);
  if (const auto found = outcomes_.find(key); found != outcomes_.end()) return found->second;
  return outcomes_[key] = compare(first, second);
}

Comparison Examination::deviation_with(std::size_t part) {
  const Choice beneath = deployments_.beneath(part);
  const Variant& with = variants_.like(flipped(beneath, part));
  const Variant& without = variants_.like(beneath);
  if (with.hash == without.hash) return {};
  return compare(with, without, {.tolerance = deployments_.parts()[part].tolerance});
}

bool Examination::disagree(const Choice& first, const Choice& second) {
  const Variant& a = variants_.with(first);
  const Variant& b = variants_.with(second);
  for (std::size_t part = 0; part < first.size(); ++part)
    if (first[part] != second[part] && deployments_.parts()[part].is_inexact)
      return deviation_with(part).difference.has_value();
  return a.hash != b.hash && outcome(a, b).difference;
}

Findings Examination::findings(bool is_thorough) {
  if (auto unsteadiness = unsteady_functions()) return {std::move(unsteadiness)};

  // Inexact parts are left out of the others' trials, where they could only blur the picture.
  const Choice exact = deployments_.exact_ones();
  const auto variant_for = [&](const Choice& choice) -> const Variant& {
    return is_thorough ? variants_.with(choice) : variants_.like(choice);
  };
  const Variant& whole = variants_.with(deployments_.all());
  const Variant& usual = variant_for(exact);
  // Even with nothing to compare, bad data must not pass for good.
  if (is_thorough) outcome(usual, usual);
  Findings found;
  for (std::size_t part = 0; part < exact.size(); ++part) {
    const Choice base = exact[part] ? exact : deployments_.beneath(part);
    const Choice other = flipped(base, part);
    Verdict& verdict = found.verdicts.emplace_back();
    // An inexact part is tried on just the plan that it is given in the whole deployment.
    const bool had_no_hand = !is_thorough && !exact[part] && !whole.editors.contains(deployments_.parts()[part].name);
    if (had_no_hand || variant_for(other).hash == variant_for(base).hash) {
      verdict = {Verdict::Kind::idle, is_thorough ? outcome(usual, usual) : Comparison{}};
    } else if (exact[part]) {
      verdict = {Verdict::Kind::same, outcome(usual, variant_for(other))};
    } else {
      verdict = {Verdict::Kind::inexact, deviation_with(part)};
    }
    if (!verdict.comparison.difference) continue;
    verdict.kind = exact[part] ? Verdict::Kind::cleared : Verdict::Kind::differs;
    found.witness = {base, other};
  }
  // Two wrong passes can each hide the other's absence.
  if (const Variant& plain = variants_.like(deployments_.none());
      !found.witness && plain.hash != usual.hash && outcome(usual, plain).difference)
    found.witness = {exact, deployments_.none()};
  if (!found.witness) return found;

  if (auto unsteadiness = unsteady_runs({})) return {std::move(unsteadiness)};
  if (auto unsteadiness = unsteady_pass()) return {std::move(unsteadiness)};
  blame_within(exact, found.verdicts);
  for (std::size_t part = 0; part < exact.size(); ++part)
    if (found.verdicts[part].kind == Verdict::Kind::cleared) blame_within(flipped(exact, part), found.verdicts);
  // The plainest witness is a guilty part that makes a difference by itself.
  for (std::size_t part = 0; part < exact.size(); ++part)
    if (found.verdicts[part].kind == Verdict::Kind::differs && disagree(exact, flipped(exact, part)))
      found.witness = {exact, flipped(exact, part)};
  return found;
}

void Examination::blame_within(const Choice& choice, std::vector<Verdict>& verdicts) {
  Choice before = deployments_.none();
  std::vector<std::string> left_out;
  for (std::size_t part = 0; part < choice.size(); ++part)
    if (!choice[part] && !deployments_.parts()[part].is_inexact) left_out.push_back(deployments_.parts()[part].name);
  for (std::size_t part = 0; part < choice.size(); ++part) {
    if (!choice[part]) continue;
    Choice after = before;
    after[part] = true;
    if (verdicts[part].kind != Verdict::Kind::differs && disagree(after, before))
      verdicts[part] = {Verdict::Kind::differs, outcome(variants_.with(after), variants_.with(before)), left_out};
    before = std::move(after);
  }
}

const Examination::Variant& Examination::with_every_call() {
  const Variant& optimised = variants_.with(deployments_.all());
  const Variant& plain = variants_.like(deployments_.none());
  const auto calls = [&](const Variant& each) { return third_party_calls(each.plan, deployments_.whole()); };
  return std::ranges::includes(calls(optimised), calls(plain)) ? optimised : plain;
}

std::optional<Unsteadiness> Examination::unsteady_functions() {
  if (third_party_calls(with_every_call().plan, deployments_.whole()).empty()) return std::nullopt;
  for (const Manner& manner : {Manner{}, Manner{.threads = 3, .batch = 61}, Manner{.batch = 3, .share_unit = 7},
                               Manner{.threads = 3, .batch = 1, .share_unit = 4}})
    if (auto unsteadiness = unsteady_runs(manner)) return unsteadiness;
  return std::nullopt;
}

std::optional<Unsteadiness> Examination::unsteady_runs(const Manner& manner) {
  const Variant& usual = with_every_call();
  const std::optional<Difference> difference = compare(usual, usual, manner).difference;
  if (!difference) return std::nullopt;
  return Unsteadiness{{}, *difference, manner.batch > 0, suspects(usual.plan, *difference, deployments_.whole())};
}

std::optional<Unsteadiness> Examination::unsteady_pass() {
  const auto trace = [this] {
    std::vector<std::pair<std::string, std::uint64_t>> hashes;
    const auto note = [&](const plan::Plan& plan, const pipeline::Outcome& outcome) {
      hashes.emplace_back(outcome.step.name, plan::hash(plan, plan.root()));
    };
    plan::Plan plan = syntax::parse(variants_.query().source, ignore_message, variants_.query().overrides);
    pipeline::run_passes(deployments_.whole(), plan, {.after_pass = note}, ignore_message);
    return hashes;
  };
  const auto first = trace();
  const auto second = trace();
  const auto differing = std::ranges::mismatch(first, second).in1;
  return differing != first.end() ? std::optional(Unsteadiness{differing->first}) : std::nullopt;
}

std::optional<std::size_t> Examination::failing_part() {
  const auto fails = [this](const Choice& choice) {
    try {
      outcome(variants_.with(choice), variants_.with(choice));
      return false;
    } catch (const Error&) {
      return true;
    }
  };
  Choice choice = deployments_.none();
  if (fails(choice)) return std::nullopt;
  for (std::size_t part = 0; part < choice.size(); ++part) {
    choice[part] = true;
    if (fails(choice)) return part;
  }
  return std::nullopt;
}

} // namespace rql::check
