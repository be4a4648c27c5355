#include "apps/server/new_plan.hpp"

#include <algorithm>
#include <unordered_set>

#include <fcntl.h>
#include <unistd.h>

#include <fmt/core.h>

#include "apps/server/admission.hpp"
#include "apps/server/statements.hpp"
#include "core/pipeline/compile.hpp"
#include "core/plan/streams.hpp"
#include "core/storage/locks.hpp"
#include "core/storage/names.hpp"

namespace rql::server {
namespace {

/// Stands in for a FIFO or a port, whose writer would notice if it were opened and closed again.
struct UnopenedSource final : input::Source {
  input::Supply reach(std::int64_t /*wanted*/) override { return {}; }
  std::unique_ptr<input::Cursor> cursor() override { return nullptr; }
  bool is_sequential() const override { return true; }
};

void check_is_harmless(const plan::Plan& plan) {
  const std::vector<std::string> help{"to allow that, start the server with service.unrestricted = true"};
  if (const plan::NodeId rule = run::first_system_rule(plan); rule != plan::NodeId::none)
    throw Error(Fault::plan,
                fmt::format("rule '{}' on stream '{}' uses DO SYSTEM", abridged(plan::name(plan, rule)),
                            abridged(plan::name(plan, plan.owner(rule)))),
                {}, help);
  for (const plan::NodeId source : run::declarations(plan))
    if (plan.has(source, Key::disposable))
      throw Error(
          Fault::plan,
          fmt::format("stream '{}' is DISPOSABLE, so its file would be deleted", abridged(plan::name(plan, source))),
          {}, help);
}

/// The server's own locks will be gone by the time that the plan starts.
void check_locks(const ipc::Claims& wanted, const ipc::Claims& own) {
  const std::unordered_set<std::string_view> ours(own.files.begin(), own.files.end());
  for (const std::string& file : wanted.files) {
    const auto [directory, name] = storage::split_path(file);
    const storage::File handle = storage::File::attempt(directory, O_RDONLY | O_DIRECTORY);
    if (handle && ::access(directory.c_str(), W_OK) != 0) throw io_error("write in", directory);
    if (handle && !ours.contains(file) && storage::is_locked_by_another(handle, name + storage::index_suffix))
      throw Error(Fault::plan, fmt::format("storage file '{}' is already written by another run", file));
  }
}

/// Any file of digits could pass for a counter. One that has counted has archives to show for it.
void check_counters(const ipc::Claims& wanted, const ipc::Claims& own) {
  const auto has_archive = [](const std::string& file) {
    return std::ranges::any_of(storage::names_in(storage::split_path(file).first), [](const std::string& name) {
      return !storage::split_archive_suffix(name).second.empty();
    });
  };
  for (const std::string& counter : wanted.counters)
    if (storage::status_of(counter) && std::ranges::find(own.counters, counter) == own.counters.end() &&
        std::ranges::none_of(wanted.files, has_archive))
      throw Error(Fault::plan, fmt::format("ROTATION would replace '{}', which has counted no archive", counter), {},
                  {"give the counter another name"});
}

void rehearse(const plan::Plan& plan, const pipeline::Deployment& deployment, run::Options options) {
  options.storing->only_checks = true;
  options.standby = true;
  options.supply = [](const host::Declaration& declaration) -> std::unique_ptr<input::Source> {
    if (!input::is_live(declaration.path)) return nullptr;
    input::check_kind(declaration);
    if (::access(declaration.path.c_str(), R_OK) != 0) throw io_error("open", declaration.path);
    return std::make_unique<UnopenedSource>();
  };
  run::Control control;
  const run::Run rehearsal(plan, deployment, std::move(options), [](const Diagnostic&) {}, control);
}

} // namespace

Job compile_new_plan(SourceText text, const pipeline::Deployment& deployment, const run::Options& first,
                     bool unrestricted, const Report& report) {
  Job job{nullptr, {}, for_clients(first)};
  job.options.storing->allow_system = unrestricted;
  job.options.storing->history = {};
  if (is_empty_plan(text.text)) return job;
  try {
    job.plan = std::make_shared<plan::Plan>(pipeline::compile(
        deployment, syntax::with_imports(std::move(text), {deployment.importable().libraries}), report));
  } catch (const Error& error) {
    throw Error(Fault::plan, compile_failure(error, 0));
  }
  if (!unrestricted) check_is_harmless(*job.plan);
  return job;
}

void check_can_start(const Job& job, const pipeline::Deployment& deployment, const ipc::Claims& own) {
  const ipc::Claims wanted = claims_of(*job.plan, *job.options.storing);
  check_locks(wanted, own);
  check_counters(wanted, own);
  rehearse(*job.plan, deployment, job.options);
}

} // namespace rql::server
