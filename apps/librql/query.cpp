#include "apps/librql/query.hpp"

#include <filesystem>

#include <dlfcn.h>

#include <fmt/core.h>

#include "apps/librql/boundary.hpp"
#include "core/base/installation.hpp"
#include "core/base/limits.hpp"
#include "core/pipeline/compile.hpp"
#include "core/pipeline/installation.hpp"
#include "core/plan/axis.hpp"
#include "core/plan/streams.hpp"
#include "core/run/storing.hpp"

namespace rql::api {
namespace {

/// The library lies in PREFIX/lib. Its path may be relative, so it is resolved before the program can change directory.
[[gnu::constructor]] void find_installation() {
  Dl_info self{};
  std::error_code ignored;
  if (::dladdr(reinterpret_cast<void*>(&find_installation), &self) != 0)
    set_installation_prefix(std::filesystem::canonical(self.dli_fname, ignored).parent_path().parent_path());
}

std::vector<std::string> texts_in(const char* const* list) {
  std::vector<std::string> texts;
  for (; list != nullptr && *list != nullptr; ++list) texts.emplace_back(*list);
  return texts;
}

std::map<std::string, std::string> pairs_in(const char* const* list) {
  std::map<std::string, std::string> pairs;
  for (; list != nullptr && *list != nullptr; list += 2) pairs[list[0]] = required(list[1], "the value of a name");
  return pairs;
}

pipeline::Choices choices_in(const RqlCompileOptions& options) {
  pipeline::Choices choices{texts_in(options.overlays), texts_in(options.plugins), texts_in(options.disabled),
                            texts_in(options.enabled), options.warnings_are_errors != 0};
  if (options.manifest != nullptr) choices.manifests.insert(choices.manifests.begin(), options.manifest);
  return choices;
}

SourceText source_text(std::string_view text, const char* name) {
  if (std::ssize(text) > limits::query_bytes)
    throw Error(Fault::syntax, fmt::format("the query is longer than the limit of {} MiB", limits::query_bytes >> 20));
  return {name != nullptr ? name : "<query>", std::string(text)};
}

RqlStreamKind kind_of(const plan::Plan& plan, plan::NodeId stream) {
  if (plan.kind(stream) == Kind::source)
    return plan.has(stream, Key::path) ? RQL_DECLARED_WITH_FILE : RQL_DECLARED_WITHOUT_FILE;
  return run::profile(plan, stream) == Profile::memory ? RQL_SELECTED_VOLATILE : RQL_SELECTED;
}

} // namespace

Query::Query(std::string_view text, const RqlCompileOptions& options, const Report& report)
    : overrides_{pairs_in(options.constants), pairs_in(options.sources), pairs_in(options.declarations)},
      deployment_(pipeline::shared_deployment(choices_in(options))),
      plan_(pipeline::compile(*deployment_, source_text(text, options.name), report, overrides_,
                              pipeline::LikeFields::kept)) {
  for (const plan::NodeId node : plan_.operands(plan_.root())) {
    if (plan_.kind(node) != Kind::source && plan_.kind(node) != Kind::query) continue;
    streams_.push_back(std::make_shared<Stream>(std::string(plan::name(plan_, node)), kind_of(plan_, node),
                                                plan::schema(plan_, node), plan_.fraction(node, Key::interval),
                                                plan_.integer(node, Key::origin), plan::axis_of(plan_, node)));
    positions_.emplace(streams_.back()->name, streams_.size() - 1);
  }
}

void Query::compile_again(const pipeline::PassRange& range) const {
  const Report quiet = [](const Diagnostic&) {};
  plan::Plan plan = pipeline::parse(*deployment_, plan_.source(), quiet, overrides_);
  pipeline::run_passes(*deployment_, plan, range, quiet);
}

const std::shared_ptr<const Stream>& Query::stream(std::string_view name, std::string_view action) const {
  if (const auto found = positions_.find(name); found != positions_.end()) return streams_[found->second];
  std::vector<std::string_view> names;
  names.reserve(streams_.size());
  for (const auto& each : streams_) names.emplace_back(each->name);
  throw Error(Fault::usage, fmt::format("cannot {} '{}': the plan has no such stream", action, abridged(name)), {},
              did_you_mean(name, names));
}

} // namespace rql::api

const char* rql_release() { return rql::pipeline::release().data(); }

RqlQuery* rql_compile(const char* text, std::size_t size, const RqlCompileOptions* options, RqlMessages* messages) {
  using namespace rql::api;
  return attempt<RqlQuery*>(messages, nullptr, [&] {
    return new RqlQuery{std::make_shared<Query>(std::string_view(required(text, "the text"), size), completed(options),
                                                report_to(messages))};
  });
}

void rql_query_free(RqlQuery* query) { delete query; }

const RqlStream* rql_query_stream(const RqlQuery* query, std::size_t position) {
  return query != nullptr && position < query->query->streams().size() ? query->query->streams()[position].get()
                                                                       : nullptr;
}
