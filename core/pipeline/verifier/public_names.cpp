#include "core/pipeline/verifier/public_names.hpp"

#include <algorithm>

#include "core/plan/streams.hpp"

namespace rql::pipeline::verifier {
namespace {

using Names = std::span<const std::string_view>;

/// The names near one position, which stays short for a record of any width.
std::string around(Names names, std::size_t position) {
  constexpr std::size_t reach = 5;
  const std::size_t first = position - std::min(position, reach);
  const std::size_t last = std::min(names.size(), position + reach + 1);
  std::string text = first > 0 ? "..., " : "";
  for (std::size_t i = first; i < last; ++i) text += abridged(names[i]) + (i + 1 < last ? ", " : "");
  return last < names.size() ? text + ", ..." : text;
}

} // namespace

const PublicNames::Entry* PublicNames::check_fields(NodeId query, const Entry* hint) {
  const std::string_view name = plan::name(plan_, query);
  const std::size_t end = field_names_.size();
  for (const NodeId field : plan::fields(plan_, query)) {
    if (plan::is_like_fields(plan_, field)) {
      const std::vector<std::string_view> names = plan::like_names(plan_, field);
      field_names_.insert(field_names_.end(), names.begin(), names.end());
    } else {
      field_names_.push_back(plan::name(plan_, field));
    }
  }
  const Entry* entry = hint;
  if (entry == nullptr || entry->name != name)
    entry =
        &queries_.try_emplace(name, Entry{name, end, field_names_.size() - end, plan_.location(query)}).first->second;
  if (entry->first == end) return entry;

  const Names before = Names(field_names_).subspan(entry->first, entry->count);
  const Names after = Names(field_names_).subspan(end);
  if (!std::ranges::equal(before, after)) {
    const std::size_t position = std::ranges::mismatch(before, after).in1 - before.begin();
    throw Violation{fmt::format("Optimization changed observable field names of stream '{}' from ({}) to ({})",
                                abridged(name), around(before, position), around(after, position)),
                    plan_.location(query),
                    {"verifyUserFieldNamesPreserved: no pass may rename, reorder, add or remove a query's fields"}};
  }
  field_names_.resize(end);
  return entry;
}

void PublicNames::check_still_there(std::string_view name) const {
  const auto entry = queries_.find(name);
  if (entry == queries_.end()) return;
  const auto is_query = [this](NodeId stream) { return plan_.kind(stream) == Kind::query; };
  if (const NodeId heir = plan_.find(name); heir != NodeId::none && std::ranges::any_of(plan_.twins(heir), is_query))
    return;
  throw Violation{fmt::format("Optimization removed user-named stream '{}'", abridged(name)),
                  entry->second.location,
                  {"verifyUserFieldNamesPreserved: no pass may remove or rename a query, only substrates"}};
}

} // namespace rql::pipeline::verifier
