// The sink that exports streams.
#pragma once

#include <deque>

#include "core/run/computation.hpp"
#include "core/run/export.hpp"

namespace rql::run {

struct ExportOrder {
  std::string stream;
  std::string path;
};

class ExportSink final : public Sink {
public:
  /// Throws Error if a stream does not exist, or if a writer cannot hold it. `directory` is where streams are stored.
  ExportSink(const plan::Plan& plan, const pipeline::Deployment& deployment, std::vector<ExportOrder> orders,
             const Shaping& shaping, const std::optional<std::string>& directory, const Report& report);

  std::vector<Subscription> subscriptions() const override { return subscriptions_; }
  void open(const Computation& computation) override;
  void prepare(const Results& results, std::any& draft) override;
  void take(const Results& results, std::any& draft) override;
  void commit(Summary& summary) override;
  void salvage(Summary& summary) override;

private:
  using Drafts = std::vector<Export::Draft>;

  /// Throws Error if an export would replace a file that has this role.
  void protect(const std::string& path, std::string_view role) const;

  std::vector<ExportOrder> orders_;
  std::vector<Subscription> subscriptions_;
  std::vector<const Target*> targets_;
  std::deque<Export> exports_;
  /// Whether no export has been left in the middle of a step.
  bool is_intact_ = true;
};

/// Warns of each SELECT whose FILE has a writer's extension, since that file gets bare records all the same.
void warn_of_misleading_files(const plan::Plan& plan, const host::Writers& writers, const Report& report);

} // namespace rql::run
