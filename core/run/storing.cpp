#include "core/run/storing.hpp"

#include <cerrno>

#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/plan/streams.hpp"

namespace rql::run {
namespace {

using plan::NodeId;

storage::Output output_for(const plan::Plan& plan, NodeId stream, const Storing& storing) {
  return {.stream = std::string(plan::name(plan, stream)),
          .schema = plan::schema(plan, stream),
          .profile = profile(plan, stream),
          .file = std::string(plan.text(stream, Key::path)),
          .retention = retention(plan, stream, storing),
          .substrate = plan.kind(stream) == Kind::substrate,
          .memory_records = std::max<std::int64_t>(1, plan.integer(stream, Key::capacity)),
          .interval = plan.fraction(stream, Key::interval)};
}

void add_dumps(const plan::Plan& plan, const Target& target, storage::Setup& setup) {
  for (const NodeId rule : plan::rules(plan, target.node))
    if (const NodeId action = plan.operands(rule)[1]; plan.kind(action) == Kind::dump)
      setup.dumps.push_back({std::string(target.name), std::string(plan::name(plan, rule)), target.record_bytes,
                             plan.integer(action, Key::start), plan.integer(action, Key::stop),
                             plan.integer(action, Key::retention)});
}

/// Adds the streams that have a descriptor and no data.
void describe_the_rest(const plan::Plan& plan, const host::Readers& readers, const Storing& storing,
                       storage::Setup& setup) {
  for (const NodeId node : plan.operands(plan.root())) {
    const std::string path(plan.text(node, Key::path));
    if (plan.kind(node) == Kind::source)
      setup.declarations.push_back({std::string(plan::name(plan, node)), plan::schema(plan, node), path,
                                    input::is_text(host::declaration_of(plan, node), readers),
                                    plan.has(node, Key::disposable)});
    else if (is_stream(plan.kind(node)) && profile(plan, node) == Profile::memory)
      setup.outputs.push_back(output_for(plan, node, storing));
  }
}

} // namespace

Profile profile(const plan::Plan& plan, NodeId stream) {
  return static_cast<Profile>(plan.integer(stream, Key::profile));
}

std::optional<storage::Retention> retention(const plan::Plan& plan, NodeId stream, const Storing& storing) {
  if (plan.has(stream, Key::segments))
    return {{plan.integer(stream, Key::retention), plan.integer(stream, Key::segments)}};
  const bool may_have_segments = profile(plan, stream) == Profile::standard || profile(plan, stream) == Profile::direct;
  return may_have_segments ? storing.default_retention : std::nullopt;
}

bool stores_substrates(const plan::Plan& plan, const Storing& storing) {
  return storing.like_retractordb || plan::directive(plan, ":SUBSTRAT");
}

NodeId first_system_rule(const plan::Plan& plan) {
  for (const NodeId node : plan.operands(plan.root()))
    if (is_stream(plan.kind(node)))
      for (const NodeId rule : plan::rules(plan, node))
        if (plan.kind(plan.operands(rule)[1]) == Kind::system) return rule;
  return NodeId::none;
}

bool writes_in_place(const plan::Plan& plan, const Options& options) {
  return options.storing->like_retractordb || options.paced || first_system_rule(plan) != NodeId::none;
}

storage::Setup storage_setup(const plan::Plan& plan, const pipeline::Deployment& deployment, const Sources& sources,
                             const std::vector<Target>& targets, const Options& options) {
  const Storing& storing = *options.storing;
  storage::Setup setup{.directory = storing.directory.value_or(
                           std::string(plan::directive(plan, ":STORAGE").value_or(storing.default_directory))),
                       .create_directory = !storing.like_retractordb,
                       .publishing =
                           writes_in_place(plan, options) ? storage::Publishing::in_place : storage::Publishing::staged,
                       .overwrite = storing.overwrite,
                       .rotation = std::string(plan::directive(plan, ":ROTATION").value_or(""))};

  for (const Target& target : targets) {
    if (target.stored) setup.outputs.emplace_back(output_for(plan, target.node, storing)).first = target.own.first;
    add_dumps(plan, target, setup);
  }
  if (storing.like_retractordb) describe_the_rest(plan, deployment.readers(), storing, setup);

  setup.inputs.push_back({plan.source().name, "the plan"});
  for (const NodeId source : declarations(plan))
    setup.inputs.push_back({std::string(plan.text(source, Key::path)),
                            fmt::format("the source of '{}'", abridged(plan::name(plan, source)))});
  for (const Sources::Entry& entry : sources)
    for (const std::string& path : entry.other_files())
      setup.inputs.push_back({path, fmt::format("a part of the source of '{}'", abridged(entry.declaration().stream))});
  for (const std::string& path : deployment.manifests()) setup.inputs.push_back({path, "a manifest"});
  return setup;
}

void dispose_of_sources(const plan::Plan& plan) {
  for (const NodeId source : declarations(plan)) {
    const std::string path(plan.text(source, Key::path));
    struct stat status{};
    if (!plan.has(source, Key::disposable) || ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw io_error("delete the DISPOSABLE source", path);
  }
}

} // namespace rql::run
