// Turns each textual reference into a stream and a slot, and notes where that stream's block starts in the input
// record. A reference to a stream outside FROM, or under an interleave, is left for localizeFieldOffsets to refuse.
#include <algorithm>
#include <unordered_map>

#include <rql/pass.hpp>
#include <rql/references.hpp>
#include <rql/spelling.hpp>

namespace {

using namespace rql;

constexpr std::string_view own_record_only = "reads only the record of the stream it is attached to";
constexpr std::string_view no_null_literal = "there is no NULL literal; isnull(x) tests for a missing value";

bool is_null(std::string_view name) { return name == "NULL" || name == "null"; }

std::vector<std::string_view> names_of_fields(Stream stream) {
  std::vector<std::string_view> names;
  for (const Field field : stream.fields())
    for (const std::string_view name : field.names()) names.push_back(name);
  return names;
}

void consider_fields(NearestName& nearest, Stream stream) {
  for (const std::string_view name : names_of_fields(stream)) nearest.consider(name);
}

/// Resolves the references of one query.
class Resolver {
public:
  Resolver(Plan plan, Stream query, ReferenceLookup& lookup)
      : plan_(plan), query_(query), blocks_(query), lookup_(lookup) {}

  void resolve_in_list(Expr reference) {
    const ReferenceTarget target = lookup_.find(reference, blocks_);
    lacks_a_name_ |= !target.stream || !target.slot();
    if (!target.stream || !target.slot()) return void(report_missing(reference, target));
    const std::int64_t slot = *target.slot();
    const Block whole_input{query_, 0, blocks_.width()};
    const Block* const block = target.stream == query_ ? &whole_input : blocks_.find(target.stream);
    if (block == nullptr) {
      if (is_in_range(reference, target, target.stream.width())) replace(reference, target.stream, slot);
    } else if (block->named_offset && (block->interleaved ? is_bare(reference) : !target.field.empty())) {
      // The interleave's own record has a field of this name, or the stream is joined to its own spectrum or mix.
      if (is_in_range(reference, target, blocks_.width() - *block->named_offset))
        replace(reference, target.stream, slot).set(Key::offset, *block->named_offset);
    } else if (block->interleaved) {
      replace_constituent(reference, target.stream, slot);
    } else if (const From operation = target.field.empty() ? From() : axis_over(target.stream)) {
      const std::string_view name = target.stream.name();
      error(reference, "Stream '{}' refers to the field '{}', but '{}' has laid '{}' along an axis", query_.name(),
            target.field, operation.get<std::string_view>(Key::name), name)
          .help("write {}[_] for each of those slots", name)
          .help("for the field, join the stream itself, as in FROM ... + {}; or name another stream that has it", name);
    } else if (is_in_range(reference, target, block->span.value_or(blocks_.width() - block->offset))) {
      if (target.stream == query_ && !target.field.empty())
        warning(reference, "'{}.{}' means slot {} of the input record, not the output field of that name",
                query_.name(), target.field, slot);
      replace(reference, target.stream, slot).set(Key::offset, block->offset);
    }
  }

  void resolve_in_rule(Expr reference) {
    if (const std::optional<std::int64_t> slot = is_bare(reference) ? output_named(reference.name()) : std::nullopt)
      return void(reference.replace_with(Node::create(Kind::output_slot).set(Key::slot, *slot)));
    const ReferenceTarget target = lookup_.find(reference, blocks_);
    const Block* const block = blocks_.find(target.stream);
    if (target.stream == query_ && target.slot()) {
      if (is_in_range(reference, target, query_.width()))
        reference.replace_with(Node::create(Kind::output_slot).set(Key::slot, *target.slot()));
    } else if (block != nullptr && target.stream.is(Kind::substrate)) {
      // Only a macro can name a substrate: it is the helper that computes a part of the condition.
      resolve_in_list(reference);
    } else if (block != nullptr && block->interleaved) {
      replace_constituent(reference, target.stream, 0);
    } else if (target.stream == query_ || (!target.stream && !is_bare(reference))) {
      report_missing(reference, target).help("a rule {}, '{}'", own_record_only, query_.name());
    } else {
      NearestName nearest(reference.name());
      consider_fields(nearest, query_);
      error(reference, "A rule on '{}' uses '{}', but {}", query_.name(), reference.name(), own_record_only)
          .suggest(nearest.best())
          .help("{}", is_null(reference.name()) ? std::string(no_null_literal) : output_fields());
    }
  }

  bool lacks_a_name() const { return lacks_a_name_; }

private:
  static bool is_bare(Expr reference) { return reference.operand_count() == 0 && !reference.has(Key::field); }

  /// The operator that gives an axis to the leftmost mention of a stream, if one does.
  From axis_over(Stream stream) const {
    if (!has_axes_) return {};
    From leftmost;
    // Each node comes after its operands.
    for (const From part : query_.get<From>(Key::written_from).walk<From>()) {
      if (!leftmost && part.is(Kind::read) && part.stream() == stream) leftmost = part;
      if (leftmost && part.has(Key::axis) && std::ranges::count(part.walk<From>(), leftmost) != 0) return part;
    }
    return {};
  }

  std::optional<std::int64_t> output_named(std::string_view name) {
    if (outputs_.empty())
      for (std::int64_t slot = 0; const std::string_view each : names_of_fields(query_)) outputs_.emplace(each, slot++);
    const auto found = outputs_.find(name);
    return found != outputs_.end() ? std::optional(found->second) : std::nullopt;
  }

  static Node replace(Expr reference, Stream stream, std::int64_t slot) {
    const Node resolved = Node::create(Kind::stream_slot).set(Key::stream, stream.name()).set(Key::slot, slot);
    return reference.replace_with(resolved.as<Expr>().over_slots(reference.slot_count()));
  }

  /// Until it is refused, the reference only has to be typed, so any slot of the stream will do.
  static void replace_constituent(Expr reference, Stream stream, std::int64_t slot) {
    replace(reference, stream, std::min(slot, stream.width() - 1)).set(Key::interleaved, true).unset(Key::count);
  }

  bool is_in_range(Expr reference, const ReferenceTarget& target, std::int64_t slots) const {
    if (*target.slot() < slots) return true;
    const std::string_view name = target.stream.name();
    error(reference, "Stream '{}' reads slot {} of '{}', which is out of range", query_.name(), *target.slot(), name)
        .help("{}", slots > 0 ? format("here '{}' has {} slot{}, numbered from 0", name, slots, slots == 1 ? "" : "s")
                              : format("a window or reducer over a sum mixes its streams; read {}[0]", query_.name()));
    return false;
  }

  Message report_missing(Expr reference, const ReferenceTarget& target) const {
    if (!target.stream) return is_bare(reference) ? report_unknown_field(reference) : report_unknown_stream(reference);
    if (!target.field_slots) {
      NearestName nearest(target.field);
      consider_fields(nearest, target.stream);
      return error(reference, "Stream '{}' refers to '{}.{}', but '{}' has no field '{}'", query_.name(),
                   reference.name(), target.field, reference.name(), target.field)
          .suggest(nearest.best());
    }
    const std::int64_t last = target.field_slots->count - 1;
    if (target.index)
      return error(reference, "Stream '{}' reads {}[{}], which is out of range 0..{}", query_.name(), target.field,
                   *target.index, last);
    return error(reference, "Stream '{}' refers to '{}', which is an array, not a single field", query_.name(),
                 target.field)
        .help("choose an element, from {}[0] to {}[{}]", target.field, target.field, last);
  }

  Message report_unknown_field(Expr reference) const {
    const std::string_view name = reference.name();
    const Message message = error(reference, "Stream '{}' refers to '{}', but its FROM clause has no field '{}'",
                                  query_.name(), name, name);
    if (plan_.find(name)) return message.help("'{}' is a stream; choose one of its slots, as in {}[0]", name, name);
    if (is_null(name)) return message.help(no_null_literal);
    const auto has_it = [name](Stream stream) {
      return stream && std::ranges::count(names_of_fields(stream), name) != 0;
    };
    if (has_it(query_))
      return message.help("'{}' is an output of this SELECT, and an item can use only those that AS names before it",
                          name);
    if (query_.is(Kind::substrate) && has_it(first_query_over(query_)))
      return message.help("'{}' is an output of this SELECT, but a condition reads the input", name)
          .help("repeat the expression, or put the condition on another SELECT that reads this one");
    NearestName nearest(name);
    for (const Block& block : blocks_.all()) consider_fields(nearest, block.stream);
    if (!nearest.best().empty()) return message.suggest(nearest.best());
    const Stream first = blocks_.all().front().stream;
    message.help("the fields of '{}' are {}", first.name(), field_names(first));
    if (first.is(Kind::query) && std::ranges::any_of(first.from().reads(), has_it, &From::stream))
      message.help("to pass '{}' on under its name, write {} AS * in the list of '{}'", name, name, first.name());
    return message;
  }

  /// The query that a substrate serves, if any.
  Stream first_query_over(Stream substrate) const {
    const std::vector<Stream> streams = plan_.streams();
    while (substrate && substrate.is(Kind::substrate)) {
      const auto reader = std::ranges::find_if(streams, [&](Stream each) {
        return !each.is(Kind::source) && std::ranges::count(each.from().reads(), substrate, &From::stream) != 0;
      });
      substrate = reader != streams.end() ? *reader : Stream();
    }
    return substrate;
  }

  Message report_unknown_stream(Expr reference) const {
    const std::string_view name = reference.name();
    if (plan_.find(format("{}$0", name)))
      return error(reference, "Stream '{}' refers to '{}', which is a stream generator family", query_.name(), name)
          .help("in an expression brackets choose a slot, so name the instance, as in {}$0[0]", name);
    NearestName nearest(name);
    for (const Block& block : blocks_.all()) {
      nearest.consider(block.stream.name());
      if (!reference.has(Key::field)) consider_fields(nearest, block.stream);
    }
    nearest.consider(query_.name());
    return error(reference, "Stream '{}' refers to '{}', but there is no stream or field of that name", query_.name(),
                 name)
        .suggest(nearest.best());
  }

  std::string output_fields() const {
    return format("write {}[0] or a field's name, which AS can choose; its fields are {}", query_.name(),
                  field_names(query_));
  }

  static std::string field_names(Stream stream) {
    constexpr std::size_t most_shown = 8;
    const std::vector<std::string_view> fields = names_of_fields(stream);
    std::string names(fields.front());
    for (std::size_t i = 1; i < std::min(fields.size(), most_shown); ++i) names.append(", ").append(fields[i]);
    return fields.size() > most_shown ? names + ", ..." : names;
  }

  Plan plan_;
  Stream query_;
  Blocks blocks_;
  ReferenceLookup& lookup_;
  bool has_axes_ = !query_.get<From>(Key::written_from).walk(Kind::operator_call).empty();
  std::unordered_map<std::string_view, std::int64_t> outputs_;
  bool lacks_a_name_ = false;
};

void resolve_references(Plan plan) {
  ReferenceLookup lookup(plan);
  // The other instances of a generator would repeat its errors, and the search for a suggestion with them.
  std::string_view failed_generator;
  for (const Stream query : plan.streams()) {
    if (query.is(Kind::source) || (!failed_generator.empty() && query.name().starts_with(failed_generator))) continue;
    const std::vector<Expr> in_list = query.field_list().walk<Expr>(Kind::reference);
    const std::vector<Expr> in_rules = query.rule_list().walk<Expr>(Kind::reference);
    if (in_list.empty() && in_rules.empty()) continue;
    Resolver resolver(plan, query, lookup);
    for (const Expr reference : in_list) resolver.resolve_in_list(reference);
    for (const Expr reference : in_rules) resolver.resolve_in_rule(reference);
    if (resolver.lacks_a_name()) failed_generator = query.name().substr(0, query.name().rfind('$') + 1);
  }
}

} // namespace

RQL_PASS(.name = "resolveFieldReferences", .summary = "Resolves each reference to a stream and a slot.",
         .needs = {property::from_recorded, property::names_unambiguous},
         .establishes = {property::references_resolved, property::references_named}, .run = resolve_references,
         .level = 3, .takes_like_fields = true)
