// Turns each reference to a stream's slot into one to a position in the input record, so that a field can be evaluated
// from that record alone. A stream has such positions only if it is named in FROM and lies under no interleave.
#include <algorithm>

#include <rql/blocks.hpp>
#include <rql/pass.hpp>
#include <rql/substrates.hpp>

namespace {

using namespace rql;

/// A query whose computation is shared copies its input too, but that is no longer the FROM that was written.
bool passes_on_written_input(Stream stream) {
  const auto computes = [](From read) { return read.stream().is(Kind::substrate) && !copies_input(read.stream()); };
  return copies_input(stream) && std::ranges::none_of(stream.from().reads(), computes);
}

/// Says where the wanted stream's slots can be found, if a stream in FROM passes them on.
void suggest_route(const Message& message, Stream query, Stream wanted) {
  const Blocks blocks(query);
  for (const Block& via : blocks.all()) {
    if (via.interleaved || via.span != via.stream.width() || !passes_on_written_input(via.stream)) continue;
    const Blocks inner(via.stream);
    const Block* const block = inner.find(wanted);
    if (block == nullptr || block->interleaved || block->span != wanted.width()) continue;
    const auto slot = [&](std::int64_t index) { return format("{}[{}]", via.stream.name(), block->offset + index); };
    const std::int64_t count = *block->span;
    message.help("{}'s fields reach '{}' as {}", wanted.name(), query.name(),
                 count == 1 ? slot(0) : format("{} {} {}", slot(0), count == 2 ? "and" : "to", slot(count - 1)));
    return;
  }
  message.help("add it to the FROM clause, as in FROM ... + {}", wanted.name());
}

void localize_offsets(Plan plan) {
  for (const Expr reference : plan.expressions(Kind::stream_slot)) {
    if (const auto offset = reference.find<std::int64_t>(Key::offset)) {
      reference.replace_with(Expr::input_slot(*offset + reference.slot()).over_slots(reference.slot_count()));
      continue;
    }
    const Stream query = Stream::holding(reference);
    const auto name = reference.get<std::string_view>(Key::stream);
    if (reference.has(Key::interleaved)) {
      error(reference, "Stream '{}' refers to '{}', which is a constituent of an interleave (#)", query.name(), name)
          .help("an interleave's records come from each operand in turn; read them as {}[k], or take one back out with "
                "& or %",
                query.name());
    } else {
      suggest_route(error(reference, "Stream '{}' refers to '{}', which is not in its FROM clause", query.name(), name),
                    query, plan.find(name));
    }
  }
}

} // namespace

RQL_PASS(.name = "localizeFieldOffsets", .summary = "Turns references into positions in the input record.",
         .needs = {property::references_named, property::windows_grouped}, .establishes = {property::offsets_local},
         .invalidates = {property::references_named}, .run = localize_offsets, .level = 3, .takes_like_fields = true)
