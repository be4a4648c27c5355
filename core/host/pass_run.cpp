#include "core/host/pass_run.hpp"

#include <fmt/core.h>

#include "core/host/plugin_call.hpp"
#include "core/host/reason.hpp"
#include "core/host/table.hpp"

namespace rql::host {
namespace {

/// Makes a slot of the C table from a member function. Once one call has failed, all fail.
template <auto member, class... Arguments>
RqlStatus slot(RqlPlan* run, Arguments... arguments) noexcept {
  if (run->stopped) return RQL_STOP;
  try {
    (run->*member)(arguments...);
    return RQL_OK;
  } catch (...) {
    run->stopped = std::current_exception();
    return RQL_STOP;
  }
}

constexpr RqlHost table{
    .root = slot<&RqlPlan::root>,
    .kind = slot<&RqlPlan::kind>,
    .parent = slot<&RqlPlan::parent>,
    .owner = slot<&RqlPlan::owner>,
    .operand = slot<&RqlPlan::operand>,
    .walk = slot<&RqlPlan::walk>,
    .get = slot<&RqlPlan::get>,
    .find = slot<&RqlPlan::find>,
    .referent = slot<&RqlPlan::referent>,
    .user = slot<&RqlPlan::user>,
    .equal = slot<&RqlPlan::equal>,
    .hash = slot<&RqlPlan::hash>,
    .key = slot<&RqlPlan::key>,
    .create = slot<&RqlPlan::create>,
    .clone = slot<&RqlPlan::clone>,
    .set = slot<&RqlPlan::set>,
    .append = slot<&RqlPlan::append>,
    .set_operands = slot<&RqlPlan::set_operands>,
    .replace = slot<&RqlPlan::replace>,
    .erase = slot<&RqlPlan::erase>,
    .reserve = slot<&RqlPlan::reserve>,
    .record_width = slot<&RqlPlan::record_width>,
    .slot_shape = slot<&RqlPlan::slot_shape>,
    .result_shape = slot<&RqlPlan::result_shape>,
    .evaluate = slot<&RqlPlan::evaluate>,
    .callee = slot<&RqlPlan::callee>,
    .option = slot<&RqlPlan::option>,
    .switch_is_on = slot<&RqlPlan::switch_is_on>,
    .diagnose = slot<&RqlPlan::diagnose>,
    .fail = slot<&RqlPlan::fail>,
    .from_interval = slot<&RqlPlan::from_interval>,
    .reach = slot<&RqlPlan::reach>,
    .slot_source = slot<&RqlPlan::slot_source>,
    .field_at = slot<&RqlPlan::field_at>,
    .blocks = slot<&RqlPlan::blocks>,
    .prepare_operators = slot<&RqlPlan::prepare_operators>,
    .substrate_name = slot<&RqlPlan::substrate_name>,
    .substrate_profile = slot<&RqlPlan::substrate_profile>,
    .parse = slot<&RqlPlan::parse>,
    .add_helper = slot<&RqlPlan::add_helper>,
    .is_expanded = slot<&RqlPlan::is_expanded>,
    .unknown_roles = slot<&RqlPlan::unknown_roles>,
    .form = slot<&RqlPlan::form>,
    .set_kind = slot<&RqlPlan::set_kind>,
    .check_call = slot<&RqlPlan::check_call>,
    .add_column = slot<&RqlPlan::add_column>,
    .facts = slot<&RqlPlan::facts>,
    .takes_all_slots = slot<&RqlPlan::takes_all_slots>,
    .results = slot<&RqlPlan::results>,
    .candidates = slot<&RqlPlan::candidates>,
    .match = slot<&RqlPlan::match>,
    .rewrite = slot<&RqlPlan::rewrite>,
    .word = slot<&RqlPlan::word>,
    .spell_out = slot<&RqlPlan::spell_out>,
    .clone_for = slot<&RqlPlan::clone_for>,
};

} // namespace

void run_pass(const RqlPass& pass, plan::Plan& plan, const PassEnvironment& environment) {
  const PluginCall call("pass", pass.name, environment.library);
  RqlPlan run(plan, environment);
  const RqlStatus status = pass.run(&table, &run);
  std::vector<Diagnostic> errors = run.messages.finish(environment.report);

  const auto blame_at = [&](Diagnostic fault) {
    if (environment.fault != nullptr) return void(*environment.fault = fault.message);
    fault.message = fmt::format("pass '{}' ({}) failed: {}", pass.name, environment.library, fault.message);
    errors.push_back(std::move(fault));
  };
  const auto blame = [&](const std::string& text) {
    Reason reason = reason_in(text);
    blame_at({Severity::error, {plan.source().name}, std::move(reason.message), std::move(reason.advice)});
  };
  try {
    if (run.stopped) std::rethrow_exception(run.stopped);
    if (status != RQL_OK && errors.empty()) blame("it stopped without giving a reason");
  } catch (const PassMessages::Enough&) {
    errors.back().help.emplace_back("more errors may follow these");
  } catch (const BadPattern& bad) {
    blame_at(bad.diagnostic);
  } catch (const Error& error) {
    for (Diagnostic each : error.diagnostics()) {
      if (each.place.file.empty()) each.place.file = plan.source().name;
      errors.push_back(std::move(each));
    }
  } catch (const std::invalid_argument& misuse) {
    blame(misuse.what());
  }
  if (!errors.empty()) throw Error(Fault::plan, std::move(errors));
  run.erase_floating_nodes();
}

} // namespace rql::host
