// Removes each substrate whose work another stream already does, and points its readers there. That stream must have
// the same FROM and pass its input on unchanged. Queries are never removed, and no field is renamed.
#include <set>
#include <unordered_map>
#include <utility>

#include <rql/pass.hpp>
#include <rql/references.hpp>
#include <rql/substrates.hpp>

namespace {

using namespace rql;

/// Like copies_input, but sees through references that have not been resolved yet.
bool passes_input_on(Stream stream, ReferenceLookup& lookup) {
  if (stream.is(Kind::source) || stream.width() != stream.from().width()) return false;
  std::optional<Blocks> blocks;
  const auto slot_read = [&](Expr expression) -> std::optional<std::int64_t> {
    if (expression.is(Kind::input_slot)) return expression.slot();
    if (!expression.is(Kind::reference)) return std::nullopt;
    if (!blocks) blocks.emplace(stream);
    const ReferenceTarget target = lookup.find(expression, *blocks);
    if (target.stream == stream || !target.slot()) return target.slot();
    const Block* const block = blocks->find(target.stream);
    return block != nullptr && !block->interleaved ? std::optional(block->offset + *target.slot()) : std::nullopt;
  };
  std::int64_t slot = 0;
  return std::ranges::all_of(stream.fields(), [&](Field field) {
    const Expr value = field.expression();
    return slot_read(value) == std::exchange(slot, slot + field.count()) && value.slot_count() == field.count();
  });
}

/// Streams are known by their rank in the plan's order, since that decides which of two equivalents stays.
class Deduplication {
public:
  explicit Deduplication(std::vector<Stream> streams) : streams_(std::move(streams)) {
    for (std::size_t rank = 0; rank < streams_.size(); ++rank) {
      ranks_.emplace(streams_[rank], rank);
      join_class(rank);
    }
  }

  void run() {
    while (!suspects_.empty()) {
      const std::size_t rank = suspects_.extract(suspects_.begin()).value();
      const Class& equivalents = classes_.at(streams_[rank].from());
      if (equivalents.size() < 2) continue;
      leave_class(rank);
      merge(streams_[rank], streams_[*equivalents.begin()]);
    }
  }

private:
  using Class = std::set<std::size_t>;

  void merge(Stream redundant, Stream kept) {
    remark(redundant.from(), "it is taken from another stream, which does the same");
    // A twin's readers already mean the stream that stays.
    if (redundant.name() != kept.name())
      for (const From read : redundant.users()) redirect(read, kept);
    redundant.erase();
  }

  /// With a new operand, the reader may itself become an equivalent of another stream.
  void redirect(From read, Stream target) {
    const auto reader = ranks_.find(Stream::holding(read));
    if (reader != ranks_.end()) leave_class(reader->second);
    read.set(Key::stream, target.name());
    if (reader != ranks_.end()) join_class(reader->second);
  }

  void join_class(std::size_t rank) {
    const From from = streams_[rank].from();
    auto found = classes_.find(from);
    if (found == classes_.end()) found = classes_.emplace(from.clone(), Class()).first;
    Class& members = found->second;
    if (members.size() == 1) suspect(*members.begin());
    if (!members.empty()) suspect(rank);
    members.insert(rank);
  }

  void leave_class(std::size_t rank) { classes_.at(streams_[rank].from()).erase(rank); }

  void suspect(std::size_t rank) {
    const auto is_marked = [](Node node) { return node.has_unknown(Role::semantic); };
    const Stream stream = streams_[rank];
    if (is_anonymous(stream) && !is_marked(stream) && std::ranges::none_of(stream.field_list().walk(), is_marked))
      suspects_.insert(rank);
  }

  std::vector<Stream> streams_;
  std::unordered_map<Stream, std::size_t> ranks_;
  /// Keyed by a copy of the FROM that the members share.
  std::unordered_map<From, Class, SameTree, SameTree> classes_;
  /// The substrates that have had an equivalent.
  std::set<std::size_t> suspects_;
};

void deduplicate(Plan plan) {
  if (plan.streams(Kind::substrate).empty()) return;
  ReferenceLookup lookup(plan);
  std::vector<Stream> copies;
  for (const Stream stream : plan.streams()) {
    if (name_clashes(plan, stream)) return;
    if (passes_input_on(stream, lookup)) copies.push_back(stream);
  }
  Deduplication(std::move(copies)).run();
}

} // namespace

RQL_PASS(.name = "deduplicateSubstrats", .summary = "Removes substrates that repeat another stream's work.",
         .needs = {property::intervals}, .invalidates = {property::demands, property::capacities, property::sorted},
         .run = deduplicate, .level = 3, .takes_like_fields = true)
