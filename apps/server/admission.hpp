// Takes clients' statements into a running plan: checks each, opens its run, and hands that to the plan's additions.
#pragma once

#include "apps/server/ad_hoc_plan.hpp"
#include "apps/server/additions.hpp"
#include "apps/server/ipc/bus.hpp"

namespace rql::server {

/// What a plan's streams take on the bus.
ipc::Claims claims_of(const plan::Plan& plan, const run::Storing& storing);

/// The options for what a client sends: none of the user's sinks or permissions.
run::Options for_clients(run::Options options);

/// It is for one thread beside that of the ticks, on which all that takes time is done.
class Admission {
public:
  /// The last four are those of the plan's run.
  Admission(ServedRun& main, Additions& additions, const Services& services, const Catalog& catalog,
            const run::Options& options, syntax::Overrides overrides, run::Control& control, bool is_live);

  /// What it needs of the server.
  struct Host {
    /// Has the thread of the ticks do this, and waits for that.
    std::function<void(const std::function<void()>&)> between_ticks;
    ipc::Registration& registration;
  };

  /// Gives warnings, or throws an Error and changes nothing.
  std::vector<std::string> add(const std::string& statement, const Host& host);

  /// Sees to it that the stream's records are computed and sent from now on, and gives the sink that has them.
  ServedStream& make_available(ServedStream& stream, const Host& host);

  /// Whether the statements so far may write a file that another plan would. None may be in the making.
  bool is_in_way_of(const plan::Plan& plan, const run::Storing& storing) const;

private:
  struct Accepted {
    std::string statement;
    const Addition* addition;
  };

  SourceText text_so_far() const;
  std::vector<std::unique_ptr<Addition>> open_additions(AdHocPlan& ad_hoc, const Host& host);
  std::unique_ptr<Addition> open_source(const AdHocPlan& declaration, run::Options options, const Fraction& now);

  ServedRun& main_;
  Additions& additions_;
  const Services& services_;
  const Catalog& catalog_;
  const run::Options options_;
  const syntax::Overrides overrides_;
  run::Control& control_;
  const bool is_live_;
  std::vector<Accepted> accepted_;
  std::size_t added_open_files_ = 0;
  ipc::Claims added_claims_;
  bool has_added_rule_ = false;
};

} // namespace rql::server
