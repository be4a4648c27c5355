// A compiled query, with the plugins that it needs to run.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "apps/librql/stream.hpp"
#include "core/pipeline/compile.hpp"
#include "core/plan/plan.hpp"

namespace rql::api {

/// Immutable, so runs on any threads may share it.
class Query {
public:
  Query(std::string_view text, const RqlCompileOptions& options, const Report& report);

  const pipeline::Deployment& deployment() const { return *deployment_; }
  const plan::Plan& plan() const { return plan_; }
  /// Those that the caller set.
  const std::map<std::string, std::string>& constants() const { return overrides_.constants; }
  /// Compiles it once more, for those who want to watch. Its warnings have been given already.
  void compile_again(const pipeline::PassRange& range) const;
  /// The declared and selected streams, in the plan's order.
  const std::vector<std::shared_ptr<const Stream>>& streams() const { return streams_; }

  /// Throws an Error that says "cannot ACTION 'NAME'" if there is no such stream.
  const std::shared_ptr<const Stream>& stream(std::string_view name, std::string_view action) const;

private:
  syntax::Overrides overrides_;
  std::shared_ptr<const pipeline::Deployment> deployment_;
  plan::Plan plan_;
  std::vector<std::shared_ptr<const Stream>> streams_;
  std::unordered_map<std::string_view, std::size_t> positions_;
};

} // namespace rql::api

struct RqlQuery {
  std::shared_ptr<const rql::api::Query> query;
};
