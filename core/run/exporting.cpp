#include "core/run/exporting.hpp"

#include <fmt/core.h>

#include "core/host/names.hpp"
#include "core/plan/streams.hpp"

namespace rql::run {
namespace {

bool takes_option(const host::Writer& writer, std::string_view name) {
  return std::ranges::any_of(host::items_of(writer.descriptor().options),
                             [&](const RqlOption* option) { return option->name != nullptr && option->name == name; });
}

/// An option goes to each writer that has it. One that none has goes to all, so that the first refuses it.
Shaping shaping_for(const ExportOrder& order, std::span<const ExportOrder> all, const host::Writers& writers,
                    Shaping shaping) {
  std::erase_if(shaping.writer_options, [&](const host::WrittenOption& option) {
    const auto takes_it = [&](const ExportOrder& each) { return takes_option(writers.choose(each.path), option.name); };
    return !takes_it(order) && std::ranges::any_of(all, takes_it);
  });
  return shaping;
}

} // namespace

ExportSink::ExportSink(const plan::Plan& plan, const pipeline::Deployment& deployment, std::vector<ExportOrder> orders,
                       const Shaping& shaping, const std::optional<std::string>& directory, const Report& report)
    : orders_(std::move(orders)) {
  protect(plan.source().name, "the plan");
  for (const std::string& path : deployment.manifests()) protect(path, "a manifest");
  const std::string storage = directory.value_or(std::string(plan::directive(plan, ":STORAGE").value_or("")));
  for (const plan::NodeId node : plan.operands(plan.root())) {
    const std::string_view path = plan.text(node, Key::path);
    const bool is_source = plan.kind(node) == Kind::source;
    if (!path.empty())
      protect(storage::joined(is_source ? "" : storage, path),
              fmt::format("the {} of '{}'", is_source ? "source" : "FILE", abridged(plan::name(plan, node))));
  }
  for (const ExportOrder& order : orders_) {
    for (const ExportOrder& earlier : std::span(orders_).first(exports_.size()))
      if (storage::is_same_place(earlier.path, order.path))
        throw Error(Fault::usage, fmt::format("two exports would write '{}'", order.path));
    const plan::NodeId stream = stream_named(plan, order.stream, "export");
    subscriptions_.push_back({stream});
    exports_.emplace_back(deployment, order.path, facts_of(plan, stream),
                          shaping_for(order, orders_, deployment.writers(), shaping), report);
  }
}

void ExportSink::protect(const std::string& path, std::string_view role) const {
  for (const ExportOrder& order : orders_)
    if (storage::is_same_place(order.path, path))
      throw Error(Fault::run, fmt::format("the export would replace '{}', which is {}", order.path, role));
}

void ExportSink::open(const Computation& computation) {
  targets_ = computation.targets_of(*this);
  for (const Sources::Entry& entry : computation.sources)
    for (const std::string& path : entry.other_files())
      protect(path, fmt::format("a part of the source of '{}'", abridged(entry.declaration().stream)));
}

void ExportSink::prepare(const Results& results, std::any& draft) {
  Drafts& drafts = draft.has_value() ? std::any_cast<Drafts&>(draft) : draft.emplace<Drafts>();
  for (std::size_t each = 0; each < exports_.size(); ++each) {
    if (drafts.size() == each) drafts.emplace_back(exports_[each].stream().schema);
    exports_[each].prepare(results.shown_records(*targets_[each]), drafts[each]);
  }
}

void ExportSink::take(const Results& results, std::any& draft) {
  is_intact_ = false;
  for (std::size_t each = 0; each < exports_.size(); ++each)
    exports_[each].take(results.shown_records(*targets_[each]), std::any_cast<Drafts&>(draft)[each]);
  is_intact_ = true;
}

void ExportSink::salvage(Summary& summary) {
  if (is_intact_) commit(summary);
}

void ExportSink::commit(Summary& summary) {
  is_intact_ = false;
  for (Export& each : exports_) each.finish();
  for (std::size_t each = 0; each < exports_.size(); ++each) {
    exports_[each].commit();
    summary.exported.push_back({orders_[each].stream, exports_[each].records(), orders_[each].path});
  }
}

void warn_of_misleading_files(const plan::Plan& plan, const host::Writers& writers, const Report& report) {
  for (const plan::NodeId node : plan.operands(plan.root())) {
    const std::string_view path = plan.text(node, Key::path);
    if (plan.kind(node) != Kind::query || path.empty() || writers.find(path) == nullptr) continue;
    report({Severity::warning,
            plan.source().place(plan.location(node)),
            fmt::format("FILE only names the artifact, so '{}' will hold bare records, whatever its extension",
                        abridged(path)),
            {fmt::format("for a file in that format, leave out FILE and run with --export {}={}",
                         plan::name(plan, node), path)}});
  }
}

} // namespace rql::run
