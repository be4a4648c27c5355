#include "wildcard_sizes.hpp"

#include <algorithm>

#include <rql/blocks.hpp>
#include <rql/limits.hpp>

using namespace rql;

namespace {

bool has_wildcard(Node tree) { return !tree.walk(Kind::star).empty() || !tree.walk(Kind::each).empty(); }

/// The width of a plugin's operator is not known yet, nor is that of a stream that does not exist.
bool has_known_width(From from) {
  return from.walk(Kind::operator_call).empty() &&
         std::ranges::all_of(from.reads(), [](From read) { return static_cast<bool>(read.stream()); });
}

} // namespace

std::uint64_t WildcardSizes::nodes_from_wildcards(Stream generator) {
  if (!has_wildcard(generator.field_list())) return 0;
  count_fields_up_to(generator);
  std::uint64_t nodes = 0;
  for (const Field field : generator.fields()) nodes += (field.count() - 1) * field.walk().size();
  return nodes;
}

void WildcardSizes::remove_counts() {
  for (const Field field : counted_) field.unset(Key::count);
  counted_.clear();
}

/// Producers go first. A stream on a cycle is counted with what is known, which is too little and so does no harm.
void WildcardSizes::count_fields_up_to(Stream last) {
  std::vector<std::pair<Stream, bool>> pending{{last, false}};
  while (!pending.empty()) {
    const auto [stream, has_its_inputs] = pending.back();
    pending.pop_back();
    if (has_its_inputs) {
      count_fields(stream);
    } else if (!stream.is(Kind::source) && seen_.insert(stream).second && has_wildcard(stream.field_list()) &&
               has_known_width(stream.from())) {
      pending.emplace_back(stream, true);
      for (const From read : stream.from().reads()) pending.emplace_back(read.stream(), false);
    }
  }
}

void WildcardSizes::count_fields(Stream stream) {
  const Blocks blocks(stream);
  const auto slots_of = [&](std::string_view name) {
    const Block* const block = blocks.find(plan_.find(name));
    return name == stream.name() ? blocks.width() : block != nullptr ? block->span.value_or(1) : 1;
  };
  for (const Field field : stream.fields()) {
    if (!has_wildcard(field)) continue;
    std::int64_t count = limits::fields;
    for (const Node star : field.walk(Kind::star))
      count = std::min(count, slots_of(star.find<std::string_view>(Key::stream).value_or(stream.name())));
    for (const Node each : field.walk(Kind::each)) count = std::min(count, slots_of(each.parent().as<Expr>().name()));
    counted_.push_back(field.set(Key::count, count).as<Field>());
  }
}
