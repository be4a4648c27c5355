// What a `reference` means, for passes that run before references are resolved. Needs `names_fixed`.
#pragma once

#include <optional>
#include <unordered_map>

#include <rql/blocks.hpp>

namespace rql {

/// What a reference asks for, and as much of it as exists.
struct ReferenceTarget {
  /// The slots that a field takes in its stream's own record.
  struct Slots {
    std::int64_t first = 0;
    std::int64_t count = 1;
  };

  /// None if no stream has the name, or no stream in FROM has the bare field.
  Stream stream;
  /// Empty in `stream[index]`.
  std::string_view field;
  std::optional<Slots> field_slots;
  std::optional<std::int64_t> index;

  /// The k for which the reference means `stream[k]`, if there is one.
  std::optional<std::int64_t> slot() const {
    if (field.empty()) return index;
    if (!field_slots || (index ? *index >= field_slots->count : field_slots->count > 1)) return std::nullopt;
    return field_slots->first + index.value_or(0);
  }
};

/// Indexes each stream's fields once, so they must not change while it is in use.
class ReferenceLookup {
public:
  explicit ReferenceLookup(Plan plan) : plan_(plan) {}

  /// `blocks` are those of the query that holds the reference.
  ReferenceTarget find(Expr reference, const Blocks& blocks) {
    ReferenceTarget target;
    if (reference.operand_count() != 0) target.index = reference.operand(0).get<std::int64_t>(Key::value);
    if (const auto field = reference.find<std::string_view>(Key::field)) {
      target.field = *field;
      if (target.stream = plan_.find(reference.name()); target.stream)
        target.field_slots = slots_of(target.stream, *field);
      return target;
    }
    if (target.index) target.stream = plan_.find(reference.name());
    if (target.stream) return target;

    target.field = reference.name();
    for (const Block& block : blocks.all()) {
      target.field_slots = slots_of(block.stream, target.field);
      if (!target.field_slots) continue;
      target.stream = block.stream;
      break;
    }
    return target;
  }

private:
  std::optional<ReferenceTarget::Slots> slots_of(Stream stream, std::string_view name) {
    auto& fields = fields_[stream];
    if (fields.empty()) {
      std::int64_t slot = 0;
      for (const Field field : stream.fields()) {
        const std::int64_t count = field.is_like_fields() ? 1 : field.count();
        for (const std::string_view each : field.names()) {
          fields.emplace(each, ReferenceTarget::Slots{slot, count});
          slot += count;
        }
      }
    }
    const auto found = fields.find(name);
    return found != fields.end() ? std::optional(found->second) : std::nullopt;
  }

  Plan plan_;
  std::unordered_map<Stream, std::unordered_map<std::string_view, ReferenceTarget::Slots>> fields_;
};

} // namespace rql
