#include "apps/rql/query_file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "apps/rql/handover.hpp"
#include "core/base/limits.hpp"
#include "core/base/utf8.hpp"

namespace rql::cli {
namespace {

void check_required_passes_ran(std::span<const pipeline::Step> skipped, const plan::Progress& progress,
                               const std::string& path) {
  for (const pipeline::Step& step : skipped)
    if (step.required && std::ranges::find(progress.passes, step.name) == progress.passes.end())
      throw Error(Fault::plan, fmt::format("the plan was saved without the pass '{}', which is required", step.name),
                  {path}, {"compile its query again with this manifest"});
}

} // namespace

bool is_saved_plan(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const std::size_t first = text.substr(0, 1000).find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && text[first] == '{';
}

// A pipe can be read only once, and which limit holds is known only from what it begins with.
SourceText read_query(const std::string& path) {
  const bool is_piped = path == "-";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(is_piped ? nullptr : std::fopen(path.c_str(), "rbe"),
                                                               std::fclose);
  std::FILE* const file = is_piped ? stdin : opened.get();
  if (file == nullptr) throw io_error("open", path);
  SourceText source{is_piped ? "<stdin>" : path, {}};
  std::array<char, 1 << 14> buffer;
  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file)) {
    const std::int64_t most = is_saved_plan(source.text) ? limits::plan_bytes : limits::query_bytes;
    if (source.text.size() + size > static_cast<std::size_t>(most))
      throw Error(Fault::io, fmt::format("the file is larger than the limit of {} MiB", most >> 20), {source.name});
    source.text.append(buffer.data(), size);
  }
  if (std::ferror(file) != 0) throw io_error("read", source.name);
  keep_for_handover(path, source);
  return source;
}

QueryFile open_query(const std::string& path, const pipeline::Deployment& deployment,
                     const syntax::Overrides& overrides) {
  return open_query(read_query(path), deployment, overrides, report);
}

QueryFile open_query(SourceText text, const pipeline::Deployment& deployment, const syntax::Overrides& overrides,
                     const Report& warn) {
  if (!is_saved_plan(text.text))
    return {.plan = pipeline::parse(deployment, std::move(text), warn, overrides),
            .earlier = {.constants = overrides.constants}};
  plan::SavedPlan saved = plan::read_plan_json(text);
  if (saved.plan.has_any(Kind::run))
    throw Error(Fault::plan, "this is a plan of columns, which can be looked at but not resumed", {text.name},
                {"each run makes its own columns; save the plan no later than after the last pass over streams"});
  syntax::apply_overrides(overrides, {}, saved.plan);
  const plan::Progress& progress = saved.progress;
  pipeline::PassRange range{.claimed = pipeline::Properties(progress.properties.begin(), progress.properties.end())};
  if (progress.last_pass.empty()) return {std::move(saved.plan), range, progress};
  const auto last = std::ranges::find_if(
      deployment.passes(), [&](const pipeline::Step& step) { return step.answers_to(progress.last_pass); });
  if (last == deployment.passes().end())
    throw Error(Fault::plan,
                fmt::format("the plan was saved after '{}', which is not loaded", abridged(progress.last_pass)),
                {text.name}, {"resume with the manifest and the plugins that wrote the plan"});
  range.begin = last - deployment.passes().begin() + 1;
  check_required_passes_ran(std::span(deployment.passes()).first(range.begin), progress, text.name);
  return {std::move(saved.plan), range, progress};
}

void require_finished(const pipeline::Properties& holding, const std::string& path) {
  for (const std::string& property : pipeline::final_properties())
    if (!holding.contains(property))
      throw Error(Fault::plan, fmt::format("the saved plan lacks '{}', and no pass is left to establish it", property),
                  {path});
}

QueryFile compile_query(const std::string& path, const pipeline::Deployment& deployment,
                        const syntax::Overrides& overrides) {
  QueryFile file = open_query(path, deployment, overrides);
  file.range.like_fields = pipeline::LikeFields::kept;
  require_finished(pipeline::run_passes(deployment, file.plan, file.range, report), path);
  return file;
}

} // namespace rql::cli
