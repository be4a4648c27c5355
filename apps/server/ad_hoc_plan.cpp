#include "apps/server/ad_hoc_plan.hpp"

#include <algorithm>
#include <set>

#include <sys/stat.h>

#include <fmt/core.h>

#include "apps/server/ipc/limits.hpp"
#include "apps/server/statements.hpp"
#include "core/pipeline/compile.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/layouts.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/parser.hpp"

namespace rql::server {
namespace {

using plan::NodeId;

/// Only a query can have a rule, be sparse or have a single record. A running stream that needs any of that is a copy
/// of a source with the first prefix. A sparse one is copied at the indices at which a source with the second is true.
constexpr std::string_view copied_prefix = "STREAM_RUNNING_";
constexpr std::string_view gate_prefix = "STREAM_GATE_";

[[noreturn]] void refuse_addition(std::string reason, std::vector<std::string> help = {}) {
  throw Error(Fault::plan, std::move(reason), {}, std::move(help));
}

/// Where a node stands in the text; or if it comes from a definition, where the call does.
std::size_t offset_of(const plan::Plan& plan, NodeId node) {
  return plan.source().outermost(plan.location(node)).offset;
}

/// The rules that were there before are the business of the runs that have them.
void erase_older_rules(plan::Plan& plan, NodeId stream, std::size_t statement_offset) {
  const std::span<const NodeId> rules = plan::rules(plan, stream);
  for (const NodeId rule : std::vector(rules.begin(), rules.end()))
    if (plan.location(rule).offset < statement_offset) plan.erase(rule);
}

void check_is_unchanged(const plan::Plan& plan, NodeId stream, const ServedStream& running) {
  const auto same_layout = [](const value::Field& a, const value::Field& b) {
    return a.shape == b.shape && a.count == b.count;
  };
  if (plan.fraction(stream, Key::interval) != running.interval() ||
      !std::ranges::equal(plan::schema(plan, stream), plan::schema(running.run.plan(), running.node), same_layout))
    refuse_addition(
        fmt::format("with the statement, the running stream '{}' would have other fields or another interval",
                    abridged(running.name())));
}

void check_dumps_fit(const plan::Plan& plan, NodeId stream, const ServedStream& running) {
  const std::int64_t capacity = std::max<std::int64_t>(1, running.run.plan().integer(running.node, Key::capacity));
  if (run::profile(running.run.plan(), running.node) != Profile::memory) return;
  for (const NodeId rule : plan::rules(plan, stream))
    if (const std::int64_t needed = 1 - plan.integer(plan::RuleView(plan, rule).action, Key::start); needed > capacity)
      refuse_addition(fmt::format("the dump needs a capacity of {} records, but the memory stream '{}' has {}", needed,
                                  abridged(running.name()), capacity),
                      {fmt::format("give the stream RETENTION {} in the plan", needed)});
}

/// What one reader takes from such a file, another does not get.
std::optional<std::pair<dev_t, ino_t>> identity_if_consumable(const std::string& path) {
  struct stat status{};
  if (!input::is_live(path) || input::is_memory_device(path) || ::stat(path.c_str(), &status) != 0) return std::nullopt;
  return S_ISCHR(status.st_mode) ? std::pair(status.st_rdev, ino_t{0}) : std::pair(status.st_dev, status.st_ino);
}

void check_source_is_harmless(const plan::Plan& plan, NodeId source, const host::Readers& readers) {
  const host::Declaration declaration = host::declaration_of(plan, source);
  const auto identity = identity_if_consumable(declaration.path);
  if (!identity) return;
  for (const NodeId other : run::declarations(plan))
    if (other != source && identity_if_consumable(host::declaration_of(plan, other).path) == identity)
      refuse_addition(fmt::format("'{}' can be read only once, and it is the source of '{}'", declaration.path,
                                  abridged(plan::name(plan, other))));
  if (const host::Reader* reader = readers.choose(declaration); reader != nullptr && !reader->takes_live_bytes())
    refuse_addition(fmt::format("reading '{}' in this format could make the whole run wait", declaration.path));
}

/// A single tick of a much faster stream would take long before its cost could be seen.
void check_rates(const AdHocPlan& ad_hoc, const Catalog& catalog) {
  const plan::Plan& plan = *ad_hoc.plan;
  const Fraction shortest = std::min(Fraction(1, ipc::limits::added_hertz), catalog.shortest_interval());
  for (const NodeId node : ad_hoc.added)
    if (plan.fraction(node, Key::interval) < shortest)
      refuse_addition(fmt::format("stream '{}' has an interval of {} s; the least that can be added is {} s",
                                  abridged(plan::name(plan, node)), plan.fraction(node, Key::interval).to_string(),
                                  shortest.to_string()));
}

std::vector<NodeId> top_of(const plan::Plan& plan) {
  return {plan.operands(plan.root()).begin(), plan.operands(plan.root()).end()};
}

/// START has placed the running plan's sources, and has no say in those that come later.
bool carries_over(const plan::Plan& plan, NodeId node) {
  return !is_stream(plan.kind(node)) && plan::name(plan, node) != ":START";
}

/// Whether the last statement, which starts at `offset`, may mean streams that only the first passes make.
bool needs_whole_plan(const plan::Plan& plan, std::size_t offset, const Catalog& catalog) {
  const auto is_new = [&](NodeId node) { return offset_of(plan, node) >= offset; };
  return std::ranges::any_of(plan.operands(plan.root()), [&](NodeId node) {
    if (!plan::is_computed(plan, node)) return false;
    if (!is_new(node)) return plan.has(node, Key::instances) && std::ranges::any_of(plan::rules(plan, node), is_new);
    const std::vector<std::string_view> inputs = plan::inputs(plan, node);
    bool needs = !std::ranges::all_of(inputs, [&](std::string_view name) { return catalog.find(name) != nullptr; });
    // The stream that such a call makes must not take the name of one that an earlier call has made.
    plan.for_each(node, [&](NodeId part) { needs |= plan.kind(part) == Kind::select_call; });
    return needs;
  });
}

/// The streams that calls of a definition make are numbered in order, and a dropped addition is not in the text. So a
/// new one may have got the name of one that still runs, and would pass for it.
void rename_clashes(plan::Plan& plan, std::size_t offset, const Catalog& catalog) {
  for (const NodeId stream : top_of(plan)) {
    const std::string name(plan::name(plan, stream));
    if (plan.kind(stream) != Kind::query || offset_of(plan, stream) < offset || catalog.find(name) == nullptr) continue;
    std::string fresh = name;
    for (int use = 2; catalog.find(fresh) != nullptr || plan.find(fresh) != NodeId::none; ++use)
      fresh = fmt::format("{}#{}", name, use);
    std::vector<std::pair<NodeId, Key>> mentions{{stream, Key::name}};
    plan.for_each(plan.root(), [&](NodeId node) {
      const Key key = plan.kind(node) == Kind::reference ? Key::name : Key::stream;
      if (plan.text(node, key) == name) mentions.emplace_back(node, key);
    });
    for (const auto& [node, key] : mentions) plan.set(node, key, std::string_view(fresh));
  }
}

/// Leaves of a plan only its last statement, with a source for each running stream that this reads.
class Cutter {
public:
  /// Unless the plan `is_compiled`, its expressions still refer to fields by name.
  Cutter(AdHocPlan& ad_hoc, std::size_t statement_offset, const Catalog& catalog, bool is_compiled)
      : ad_hoc_(ad_hoc), plan_(*ad_hoc.plan), offset_(statement_offset), catalog_(catalog), is_compiled_(is_compiled) {}

  void cut() && {
    ad_hoc_.operands.clear();
    ad_hoc_.added.clear();
    std::vector<NodeId> kept;
    std::vector<NodeId> top = top_of(plan_);
    // Readers come after what they read, so one pass from the end finds all that is needed.
    for (auto node = top.rbegin(); node != top.rend(); ++node)
      if (carries_over(plan_, *node) || (is_stream(plan_.kind(*node)) && keeps(*node)))
        kept.push_back(*node);
      else
        plan_.erase(*node);
    for (const std::string& name : read_)
      if (ServedStream* const running = find_running(name)) add_operand(name, *running, kept);
    std::ranges::reverse(kept);
    std::ranges::reverse(ad_hoc_.added);
    plan_.set_operands(plan_.root(), kept);
  }

private:
  ServedStream* find_running(std::string_view name) const {
    return catalog_.find(name.starts_with(copied_prefix) ? name.substr(copied_prefix.size()) : name);
  }

  /// Until the plan is compiled, a sparse stream passes for one that has NULLs between its records.
  bool needs_gate(const ServedStream& running) const {
    return is_compiled_ && running.spacing() == plan::Spacing::sparse;
  }

  /// Adds to the streams that are kept, which are in reverse order.
  void add_operand(std::string name, ServedStream& running, std::vector<NodeId>& kept) {
    if ((needs_gate(running) || running.spacing() == plan::Spacing::single) && !name.starts_with(copied_prefix)) {
      name.insert(0, copied_prefix);
      make_copy(kept.emplace_back(new_query(running)), running);
    }
    kept.push_back(declare(name, running));
    ad_hoc_.operands.push_back({kept.back(), &running});
    if (!needs_gate(running)) return;
    kept.push_back(
        host::declare_source(plan_, fmt::format("{}{}", gate_prefix, running.name()), gate_schema, running.interval()));
    ad_hoc_.operands.push_back({kept.back(), &running, true});
  }

  NodeId new_query(const ServedStream& running) {
    const auto list = [&] { return plan_.create(Kind::list, {}); };
    const NodeId query = plan_.create(Kind::query, {}, {list(), new_read(""), list(), list()});
    set_name(query, running.name());
    if (is_compiled_) plan_.set(query, Key::interval, running.interval());
    plan_.set(query, Key::profile, static_cast<std::int64_t>(Profile::memory));
    return query;
  }

  NodeId new_read(std::string_view stream) {
    const NodeId read = plan_.create(Kind::read, {});
    plan_.set(read, Key::stream, stream);
    return read;
  }

  bool keeps(NodeId stream) {
    const std::string name(plan::name(plan_, stream));
    const ServedStream* const running = find_running(name);
    if (is_compiled_ ? running == nullptr : offset_of(plan_, stream) >= offset_) {
      if (plan_.kind(stream) == Kind::substrate && !read_.contains(name)) return false;
      ad_hoc_.added.push_back(stream);
      for (const std::string_view input : plan::inputs(plan_, stream)) read_.emplace(input);
      if (!is_compiled_) note_mentions(stream);
      return true;
    }
    if (may_be_misspelt_) read_.insert(name);
    erase_older_rules(plan_, stream, offset_);
    const bool is_watched = !plan::rules(plan_, stream).empty();
    if (is_compiled_ && (is_watched || read_.contains(name))) check_is_unchanged(plan_, stream, *running);
    if (!is_watched) return false;
    check_dumps_fit(plan_, stream, *running);
    make_copy(stream, *running);
    read_.insert(std::string(copied_prefix) + name);
    return true;
  }

  /// Naming a stream without reading it is a mistake, which the passes can explain only if the stream is there.
  void note_mentions(NodeId stream) {
    plan_.for_each(stream, [&](NodeId part) {
      if (plan_.kind(part) == Kind::reference) read_.emplace(plan::name(plan_, part));
      if (plan_.kind(part) == Kind::star) read_.emplace(plan_.text(part, Key::stream));
    });
    for (const std::string_view input : plan::inputs(plan_, stream))
      may_be_misspelt_ |= plan_.find(input) == NodeId::none;
  }

  NodeId declare(std::string_view name, const ServedStream& running) {
    value::Schema schema = running.schema();
    for (std::size_t field = 0; field < schema.size() && name.starts_with(copied_prefix); ++field)
      schema[field].name = slot_name(field);
    const NodeId source = host::declare_source(plan_, name, schema, running.interval());
    copy_axis(source, running);
    return source;
  }

  void copy_axis(NodeId stream, const ServedStream& running) {
    if (const std::optional<SlotAxis> axis = plan::axis_of(running.run.plan(), running.node))
      plan_.set(stream, Key::axis, std::string_view(text_of_axis(*axis)));
  }

  /// Makes a query repeat the records of a running stream, and store nothing.
  void make_copy(NodeId query, const ServedStream& running) {
    std::vector<NodeId> fields;
    for (const auto& [label, shape, count] : running.schema()) {
      const NodeId value = plan_.create(is_compiled_ ? Kind::input_slot : Kind::reference, {});
      if (is_compiled_)
        plan_.set(value, Key::slot, static_cast<std::int64_t>(fields.size()));
      else
        set_name(value, slot_name(fields.size()));
      set_name(fields.emplace_back(plan_.create(Kind::field, {}, {value})), label);
      if (is_compiled_) set_shape(fields.back(), shape);
    }
    NodeId from = new_read(fmt::format("{}{}", copied_prefix, running.name()));
    if (needs_gate(running))
      from = plan_.create(Kind::where, {}, {from, new_read(fmt::format("{}{}", gate_prefix, running.name()))});
    if (running.spacing() == plan::Spacing::single) {
      // Its history has the one record at the last index, and that is the record which EVERY ALL takes.
      from = plan_.create(Kind::every, {}, {from});
      for (const Key key : {Key::step, Key::whole}) plan_.set(from, key, std::int64_t{1});
    }
    const plan::ComputedView parts(plan_, query);
    plan_.set_operands(parts.field_list, fields);
    plan_.set_operands(parts.window_group_list, {});
    plan_.replace(parts.from, from);
    if (!is_compiled_) return;
    plan_.set(query, Key::profile, static_cast<std::int64_t>(Profile::memory));
    copy_axis(query, running);
    for (const Key key : {Key::origin, Key::tail}) plan_.set(query, key, std::int64_t{0});
  }

  static std::string slot_name(std::size_t slot) { return fmt::format("slot_{}", slot); }
  void set_name(NodeId node, std::string_view name) { plan_.set(node, Key::name, name); }
  void set_shape(NodeId field, Shape shape) {
    plan_.set(field, Key::type, static_cast<std::int64_t>(shape.type));
    if (shape.type == Type::string) plan_.set(field, Key::length, shape.length);
  }

  AdHocPlan& ad_hoc_;
  plan::Plan& plan_;
  std::size_t offset_;
  const Catalog& catalog_;
  bool is_compiled_;
  std::set<std::string> read_;
  /// If so, every running stream is declared, so that the nearest name can be suggested.
  bool may_be_misspelt_ = false;
};

/// Runs the passes up to the one that expands generators, and gives the range of the rest.
pipeline::PassRange expand_generators(const pipeline::Deployment& deployment, plan::Plan& plan, const Report& report) {
  pipeline::Properties holding = pipeline::initial_properties();
  std::size_t end = 0;
  for (; end < deployment.passes().size() && !holding.contains("generators_expanded"); ++end)
    if (deployment.passes()[end].enabled) deployment.passes()[end].apply_to(holding);
  return {.begin = end, .claimed = pipeline::run_passes(deployment, plan, {.end = end}, report)};
}

/// An addition must take no records from a running source, and replace no file that one reads.
void check_files(const plan::Plan& parsed, std::size_t offset, const host::Readers& readers, const Catalog& catalog) {
  for (const NodeId node : parsed.operands(parsed.root())) {
    if (!is_stream(parsed.kind(node)) || parsed.location(node).offset < offset) continue;
    if (parsed.kind(node) == Kind::source) check_source_is_harmless(parsed, node, readers);
    for (const std::string_view input : plan::inputs(parsed, node))
      if (const ServedStream* const running = catalog.find(input); running != nullptr && running->is_held())
        check_source_is_harmless(parsed, parsed.find(input), readers);
  }
}

} // namespace

AdHocPlan compile_ad_hoc(const pipeline::Deployment& deployment, SourceText so_far, const std::string& statement,
                         const syntax::Overrides& overrides, const Catalog& catalog) {
  so_far.text += statement_separator;
  const std::size_t offset = so_far.text.size();
  const std::int64_t lines_before = so_far.place({static_cast<std::uint32_t>(offset), 0}).line - 1;
  so_far.text += statement;

  AdHocPlan ad_hoc;
  const Report note = [&](const Diagnostic& each) {
    if (each.place.line > lines_before) ad_hoc.warnings.push_back(each.message);
  };
  const auto compiling = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      refuse_addition(compile_failure(error, lines_before));
    }
  };
  compiling([&] { ad_hoc.plan = std::make_shared<plan::Plan>(syntax::parse(std::move(so_far), note, overrides)); });
  check_files(*ad_hoc.plan, offset, deployment.readers(), catalog);
  pipeline::PassRange rest;
  if (needs_whole_plan(*ad_hoc.plan, offset, catalog))
    compiling([&] { rest = expand_generators(deployment, *ad_hoc.plan, note); });
  rename_clashes(*ad_hoc.plan, offset, catalog);
  Cutter(ad_hoc, offset, catalog, false).cut();
  compiling([&] { pipeline::run_passes(deployment, *ad_hoc.plan, rest, note); });
  Cutter(ad_hoc, offset, catalog, true).cut();

  for (const NodeId stream : ad_hoc.added)
    if (plan::is_computed(*ad_hoc.plan, stream) && ad_hoc.plan->kind(plan::from(*ad_hoc.plan, stream)) == Kind::repeat)
      refuse_addition("joining the result of EVERY ALL reads the sources twice, but running streams are live",
                      {"use a window or a block instead, as in maximum(x : 10s)"});
  if (ad_hoc.added.size() > ipc::limits::added_streams)
    refuse_addition(fmt::format("the statement makes {} streams; the limit is {}", ad_hoc.added.size(),
                                ipc::limits::added_streams));
  check_rates(ad_hoc, catalog);
  return ad_hoc;
}

AdHocPlan compile_held_source(const pipeline::Deployment& deployment, SourceText so_far, std::string_view name,
                              const syntax::Overrides& overrides) {
  const Report quiet = [](const Diagnostic&) {};
  const auto plan = std::make_shared<plan::Plan>(syntax::parse(std::move(so_far), quiet, overrides));
  for (const NodeId node : top_of(*plan))
    if (!carries_over(*plan, node) && plan::name(*plan, node) != name) plan->erase(node);
  plan->set(plan->find(name), Key::hold, plan::Value());
  pipeline::run_passes(deployment, *plan, {}, quiet);
  return {.plan = plan, .added = {plan->find(name)}};
}

// A source begins with the oldest record that is needed, and not with the oldest that happens to be held. That is where
// recurrences start from rest, so their values depend on the moment of the addition and on nothing else.
void start_at(AdHocPlan& ad_hoc, const Fraction& time, std::span<const std::int64_t> held) {
  plan::Plan& plan = *ad_hoc.plan;
  plan::Layouts layouts(plan);
  const std::vector<NodeId> top = top_of(plan);
  const auto for_each_operand = [&](NodeId stream, const auto& visit) {
    for (std::size_t side = 0; plan::is_computed(plan, stream) && side < plan::reads(plan, stream).size(); ++side)
      visit(plan.position(plan.referent(plan::reads(plan, stream)[side])),
            layouts.dependence(plan::from(plan, stream), side).reach);
  };

  for (const AdHocPlan::Operand& each : ad_hoc.operands) plan.set(each.source, Key::tail, each.served->tail());
  for (const NodeId stream : top)
    for (std::size_t side = 0; plan::is_computed(plan, stream) && side < plan::reads(plan, stream).size(); ++side) {
      const std::int64_t late = plan.integer(plan.referent(plan::reads(plan, stream)[side]), Key::tail);
      const plan::Wide least = layouts.dependence(plan::from(plan, stream), side).least_tail(late);
      plan.set(stream, Key::tail, std::max(plan.integer(stream, Key::tail), plan::saturated(least)));
    }

  std::vector<std::int64_t> first(top.size(), engine::endless);
  for (std::size_t at = top.size(); at-- > 0;) {
    if (plan.kind(top[at]) == Kind::query)
      first[at] = std::min(first[at], run::ticks_until(time, plan.fraction(top[at], Key::interval)) -
                                          plan.integer(top[at], Key::tail));
    first[at] = std::max(first[at], plan.integer(top[at], Key::origin));
    for_each_operand(top[at], [&](std::size_t operand, const plan::Reach& reach) {
      first[operand] = std::min(first[operand], reach.oldest(first[at]));
    });
  }
  for (std::size_t each = 0; each < held.size(); ++each) {
    std::int64_t& source = first[plan.position(ad_hoc.operands[each].source)];
    source = std::max(source, held[each]);
  }
  for (std::size_t at = 0; at < top.size(); ++at)
    for_each_operand(top[at], [&](std::size_t operand, plan::Reach reach) {
      reach.newest_phase = reach.oldest_phase;
      if (first[operand] > plan.integer(top[operand], Key::origin))
        first[at] = std::max(first[at], reach.first_reading(first[operand]));
    });
  for (std::size_t at = 0; at < top.size(); ++at)
    if (is_stream(plan.kind(top[at]))) plan.set(top[at], Key::origin, first[at]);
}

} // namespace rql::server
