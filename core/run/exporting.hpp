// The sink that exports streams.
#pragma once

#include <mutex>

#include "core/run/computation.hpp"
#include "core/run/output.hpp"

namespace rql::run {

struct ExportOrder {
  std::string stream;
  std::string path;
};

struct Exporting {
  std::vector<ExportOrder> orders;
  Shaping shaping = {};
  /// Where streams are stored, if the plan is overruled.
  std::optional<std::string> directory = {};
  /// Whether the run adds to earlier results. The exports then hold those too.
  bool appends = false;
  /// Whether the run cannot be repeated. It then outlasts an export that fails, if it has anything else to do.
  bool is_live = false;
  /// Whether the plan takes over from another in a server, and so must start whatever becomes of its exports.
  bool takes_over = false;
};

/// How the exports go on in a plan that replaces the one that they were ordered for. One that appending writes whole
/// keeps its file. Any other goes to the first of NAME.EXT, NAME.2.EXT, NAME.3.EXT and so on that is free.
Exporting taken_over(Exporting exporting, const plan::Plan& plan, const Report& report);

class ExportSink final : public Sink {
public:
  /// Throws Error if a stream does not exist, or if no writer claims its file.
  ExportSink(const plan::Plan& plan, const pipeline::Deployment& deployment, const Exporting& exporting, Report report);

  std::vector<Subscription> subscriptions() const override { return subscriptions_; }
  std::string_view activity() const override { return "export"; }
  void open(const Computation& computation) override;
  void prepare(const Results& results, std::any& draft) override;
  void take(const Results& results, std::any& draft) override;
  void commit(Summary& summary) override;
  void salvage(Summary& summary) override;

  /// After the run: throws Error if it went on without an export.
  void raise_failure() const;

private:
  using Drafts = std::vector<std::optional<Output::Draft>>;

  struct Export {
    ExportOrder order;
    /// Null once it has failed. A thread that is still using it then has a pointer of its own.
    std::shared_ptr<Output> output;
    const Target* target = nullptr;
    /// Whether it is to begin with the records that earlier runs have stored.
    bool lacks_stored_records = false;
    /// If there were any, the dates of those and of this run, and how many of the stretches are theirs.
    Clock clock = {};
    std::size_t stored_stretches = 0;
  };

  /// Throws Error if an export would replace a file that has this role.
  void protect(const std::string& path, std::string_view role) const;
  /// Does a step of an export that has not failed, and gives it up if the run is to outlast it.
  void attempt(Export& each, const std::function<void(Output&)>& step);
  void add_stored_records(Export& each) const;
  static void follow_clock(Export& each);

  Exporting exporting_;
  std::string directory_;
  Report report_;
  std::vector<Subscription> subscriptions_;
  std::vector<Export> exports_;
  /// Guards each `output` while threads are at work.
  std::mutex mutex_;
  bool has_other_sinks_ = false;
  bool has_results_ = false;
  /// Whether no export has been left in the middle of a step.
  bool is_intact_ = true;
};

/// Warns of each SELECT whose FILE has a writer's extension, since that file gets bare records all the same.
void warn_of_misleading_files(const plan::Plan& plan, const host::Writers& writers, const Report& report);

} // namespace rql::run
