// Runs a plan, and lets clients follow its streams, add statements to it and replace it.
//
// Four threads share the work, besides one that reads each live source:
// - The caller's runs the ticks. It alone touches the plan's run, and does tasks for the others between two ticks.
// - One computes the ad hoc statements that read running streams. That of a replaced plan may still be
//   finishing them.
// - The socket server's talks to clients, and answers what the catalog can tell.
// - The compiler's takes ad hoc statements and new plans, one at a time.
#pragma once

#include <memory>

#include "apps/server/ipc/bus.hpp"
#include "core/pipeline/deployment.hpp"
#include "core/run/control.hpp"
#include "core/run/options.hpp"
#include "core/run/summary.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::server {

struct Settings {
  /// Its name, its bus and its modes.
  ipc::Instance instance = {};
  /// Empty for the temporary directory.
  std::string lock_directory = {};
  /// Whether time 0 waits until a client's request has been dealt with.
  bool waits_for_client = false;
  /// Whether a plan from a client may run commands and delete its sources.
  bool unrestricted = false;
  /// A subscriber may fall behind by the larger of these.
  std::int64_t lag_seconds = 10;
  std::int64_t lag_records = 100;
};

/// What a server starts with.
struct Job {
  /// Null to start idle.
  std::shared_ptr<const plan::Plan> plan = {};
  /// With which it was compiled.
  syntax::Overrides overrides = {};
  /// They must ask for storing in place. Plans that clients send get them too, but for the sinks and permissions.
  run::Options options = {};
  /// Gives the sinks of such a plan as it starts. By then the server has done with those of the plan before.
  std::function<std::vector<run::Sink*>(const plan::Plan&)> later_sinks = {};
};

class Server {
public:
  /// Takes its name and its streams' names, and changes no stored file. Throws an ipc::Conflict if another instance has
  /// one, or an Error if it cannot listen. Any thread may call `report`, which is for the user, and `log`.
  Server(Settings settings, const pipeline::Deployment& deployment, Job job, run::Control& control, Report report,
         Report log);
  ~Server();

  /// Until the run ends or is stopped. Gives the summary of the last plan, and throws what a run would.
  run::Summary serve();

private:
  class State;
  std::unique_ptr<State> state_;
};

/// Throws an ipc::Conflict if an instance is writing files that this plan would.
void check_files_are_free(const plan::Plan& plan, const run::Storing& storing);

} // namespace rql::server
