// Expands `*`, `x.*` and `x[_]` into one field for each slot, replaces the names of earlier items by their expressions,
// and gives every field its final name. It gives each ACROSS its slots, and notes the axis that a stream keeps.
// Producers go first, since either kind of wildcard may feed the other. Types are left to inferFieldShapes.
//
// Many fields that differ only in their slots are made as one node of like fields, so that later passes see them once.
#include <map>
#include <set>
#include <unordered_set>

#include <rql/blocks.hpp>
#include <rql/limits.hpp>
#include <rql/names.hpp>
#include <rql/order.hpp>
#include <rql/pass.hpp>

#include "aliases.hpp"
#include "axes.hpp"
#include "input_names.hpp"
#include "size_check.hpp"
#include "time_fields.hpp"

namespace {

using namespace rql;

/// Fewer fields than this gain too little from being one node.
constexpr std::int64_t fewest_like_fields = 16;

/// Names a field, or each of the like fields that it is to stand for, by its number among them.
void give_names(Field field, std::int64_t count, auto name_of) {
  if (count == 1) return void(field.set(Key::name, std::string_view(name_of(0))));
  std::string lines;
  for (std::int64_t number = 0; number < count; ++number) lines.append(name_of(number)) += '\n';
  lines.pop_back();
  field.set(Key::slot_names, std::string_view(lines)).unset(Key::name);
}

Expr indexed(std::string_view stream, std::int64_t slot) {
  return Node::create(Kind::reference, {Expr::constant(static_cast<std::int32_t>(slot))})
      .set(Key::name, stream)
      .as<Expr>();
}

/// Expands one stream. Each step gives false after an error.
class Expander {
public:
  Expander(Plan plan, Stream stream, InputNames& names, ReferenceLookup& lookup, TimeFields& times,
           bool has_named_slots, std::uint64_t& spared_nodes)
      : plan_(plan), stream_(stream), names_(names), lookup_(lookup), times_(times), aliases_(plan, stream, lookup),
        has_named_slots_(has_named_slots), spared_nodes_(spared_nodes) {}

  bool run() {
    const std::vector<Field> written = stream_.fields();
    if (const Expr first = written.front().expression(); first.is(Kind::star)) {
      if (!expand_star(first)) return false;
    } else {
      for (const Field field : written)
        if (!expand_item(field)) return false;
      if (!name_fields()) return false;
    }
    if (fields_ != written) stream_.field_list().set_operands(fields_);
    axis_.put_on(stream_);
    return true;
  }

private:
  bool expand_star(Expr star) {
    const auto qualifier = star.find<std::string_view>(Key::stream).value_or(stream_.name());
    const Wildcard* const slots = slots_of(qualifier, star);
    if (slots == nullptr || !make_room(star, slots->count, 3)) return false;
    axis_.add_item(slots->axis ? &*slots->axis : nullptr, slots->length(), "");
    times_.pass_on(stream_behind(*slots), stream_);
    // Copying the item hands on what plugins have put on it, but costs more than a new field.
    const auto item = star.parent().as<Field>();
    const bool is_marked = std::ranges::any_of(
        item.walk(), [](Node node) { return node.has_unknown(Role::semantic) || node.has_unknown(Role::annotation); });
    const std::vector<std::string> names = names_.for_star(stream_.from(), slots->first, slots->count);
    const std::int64_t count = std::ssize(names) >= fewest_like_fields ? std::ssize(names) : 1;
    for (std::int64_t slot = 0; slot < std::ssize(names); slot += count) {
      const Expr value = qualifier == stream_.name() ? Expr::input_slot(slot) : indexed(qualifier, slot);
      value.over_slots(count);
      const Field field = is_marked ? item.clone() : Node::create(Kind::field, {value}, star).as<Field>();
      if (is_marked) field.expression().replace_with(value);
      give_names(field, count, [&](std::int64_t number) -> const std::string& { return names[slot + number]; });
      add(field, count, 3);
    }
    return true;
  }

  bool expand_item(Field field) {
    const bool keeps_name = keeps_slot_name(field);
    read_named_slots(field);
    aliases_.substitute_in(field);
    const auto has = [&](Kind kind) { return !field.walk(kind).empty(); };
    if (has(Kind::each) || has(Kind::across_call) || has(Kind::axis_position)) return expand_over_slots(field);
    if (keeps_name && !name_after_only_slot(field)) return false;
    if (field.has(Key::name)) aliases_.add(field);
    add(field, 1, 0);
    axis_.add_item(nullptr, 0, "");
    return make_room(field, 0, 0);
  }

  bool expand_over_slots(Field item) {
    const auto layout = ItemLayout::of(item, [&](Expr reference) { return slots_of(reference.name(), reference); });
    const std::size_t nodes_each = item.walk().size();
    if (!layout || !make_room(item, layout->fields(), nodes_each)) return false;
    const Wildcard* const own = layout->wildcard();
    const Wildcard* const folded = layout->folded();
    if (folded != nullptr && folds_times(item, *folded)) return false;
    if (own != nullptr) times_.pass_on(stream_behind(*own), stream_);
    const bool keeps_name = keeps_slot_name(item);
    if (keeps_name && own == nullptr && (folded == nullptr || !folded->axis || folded->axis->channel_names.empty())) {
      error(item, "Stream '{}' names an item after the channels that it folds, but they have no names", stream_.name())
          .help("write a name in the place of the '*'");
      return false;
    }
    const std::string_view name = item.find<std::string_view>(Key::name).value_or("");
    const bool is_used = !name.empty() && item.position() + 1 < stream_.field_list().operand_count();
    const bool is_single = own == nullptr && layout->fields() == 1;
    const std::string prefix = keeps_name ? std::string(name.substr(0, name.size() - 1)) : format("{}_", name);
    const auto name_of = [&](std::int64_t slot) {
      if (!keeps_name) return format("{}{}", prefix, slot);
      return prefix + (own != nullptr ? names_.kept(stream_.from(), layout->first_slot() + slot)
                                      : folded->axis->channel_name(slot));
    };
    const bool is_one_node =
        layout->like_fields() >= fewest_like_fields && !(is_used && aliases_.may_use_field(prefix));
    const std::int64_t count = is_one_node ? layout->like_fields() : 1;
    for (std::int64_t slot = 0; slot < layout->fields(); slot += count) {
      const Field copy = item.clone();
      layout->fill(copy, slot, count);
      if (keeps_name || (!name.empty() && !is_single))
        give_names(copy, count, [&](std::int64_t number) { return name_of(slot + number); });
      if (is_used && count == 1) aliases_.add(copy);
      add(copy, count, nodes_each);
    }
    if (is_used && !is_single) aliases_.add(item);
    const bool keeps_axis = own != nullptr && own->axis && own->count == layout->fields();
    axis_.add_item(keeps_axis ? &*own->axis : nullptr, keeps_axis ? own->length() : 0, name);
    return true;
  }

  void add(Field field, std::int64_t count, std::uint64_t nodes_each) {
    if (count > 1) field.set(Key::count, count);
    fields_.push_back(field);
    width_ += count;
    spared_nodes_ += (count - 1) * nodes_each;
  }

  Stream stream_behind(const Wildcard& slots) { return names_.origin_of(stream_.from(), slots.first).stream; }

  bool folds_times(Field item, const Wildcard& folded) {
    const auto [source, times] = times_.in(stream_behind(folded));
    if (times)
      error(item, "ACROSS would fold '{}', the column of times, together with the other fields of '{}'", times.name(),
            source.name())
          .help("declare only the fields that hold values; the option time works without a field");
    return static_cast<bool>(times);
  }

  /// A name that an operator in FROM has given to a slot becomes that slot's number.
  void read_named_slots(Field item) {
    if (!has_named_slots_) return;
    if (!blocks_) blocks_.emplace(stream_);
    for (const Block& block : blocks_->all()) {
      const SlotOrigin origin = names_.origin_of(stream_.from(), block.offset);
      if (!origin.operation) continue;
      const std::vector<std::string_view> names = names_given_by(origin.operation);
      for (const Expr reference : item.walk<Expr>(Kind::reference))
        if (const auto found = std::ranges::find(names, reference.name());
            found != names.end() && reference.operand_count() == 0 && !reference.has(Key::field))
          reference.replace_with(indexed(stream_.name(), block.offset - origin.slot + (found - names.begin())));
    }
  }

  /// Puts the name of the input slot that a field reads in the place of the `*` that ends its own.
  bool name_after_only_slot(Field field) {
    if (!blocks_) blocks_.emplace(stream_);
    std::set<std::int64_t> slots;
    for (const Expr reference : field.walk<Expr>(Kind::reference)) {
      // The lookup remembers a stream's fields, and this one's are not final yet.
      if (reference.has(Key::field) && blocks_->find(plan_.find(reference.name())) == nullptr) {
        error(reference, "Stream '{}' names an item after a field of '{}', which is not in its FROM clause",
              stream_.name(), reference.name());
        return false;
      }
      const ReferenceTarget target = lookup_.find(reference, *blocks_);
      const Block* const block = blocks_->find(target.stream);
      const bool is_elsewhere = block != nullptr && block->named_offset && !block->interleaved && !target.field.empty();
      const std::int64_t offset = is_elsewhere ? *block->named_offset : block != nullptr ? block->offset : 0;
      const std::int64_t slot = offset + target.slot().value_or(0);
      // resolveFieldReferences says what is wrong with any other reference.
      if (!target.slot() || (block == nullptr && target.stream != stream_) || slot >= blocks_->width()) return true;
      slots.insert(slot);
    }
    if (slots.size() == 1) {
      const std::string_view prefix = field.name().substr(0, field.name().size() - 1);
      field.set(Key::name, format("{}{}", prefix, names_.kept(stream_.from(), *slots.begin())));
    } else {
      error(field, "Stream '{}' names an item after the slot that it reads, but it reads {}", stream_.name(),
            slots.empty() ? std::string("none") : format("{}", slots.size()))
          .help("write a name in the place of the '*'");
    }
    return slots.size() == 1;
  }

  /// Numbers the fields that have no AS.
  bool name_fields() const {
    const auto is_named = [](Field field) { return field.has(Key::name) || field.is_like_fields(); };
    const bool has_alias = std::ranges::any_of(fields_, is_named);
    const std::string_view owner = public_name(stream_.name());
    std::unordered_set<std::string_view> taken;
    bool distinct = true;
    for (std::int64_t position = 0; const Field field : fields_) {
      const std::int64_t count = field.count();
      if (!is_named(field))
        give_names(field, count, [&](std::int64_t number) { return format("{}_{}", owner, position + number); });
      position += count;
      if (!has_alias) continue;
      for (const std::string_view name : field.names()) {
        if (taken.insert(name).second) continue;
        error(field, "Field '{}' is defined more than once in stream '{}'", name, stream_.name());
        distinct = false;
      }
    }
    return distinct;
  }

  /// The slots of the input record that a name stands for. Null after an error.
  const Wildcard* slots_of(std::string_view name, Expr at) {
    if (const auto known = wildcards_.find(name); known != wildcards_.end()) return &known->second;
    if (!blocks_) blocks_.emplace(stream_);
    const auto found = [&](std::int64_t first, std::int64_t count) {
      return &(wildcards_[std::string(name)] = {first, count, axis_of_slots(stream_.from(), first, count, names_)});
    };
    if (name == stream_.name()) return found(0, blocks_->width());
    const Block* const block = blocks_->find(plan_.find(name));
    if (block != nullptr && block->span) return found(block->offset, *block->span);
    error(at, "Stream '{}' expands '{}', which contributes no contiguous block of fields to its FROM clause",
          stream_.name(), name)
        .help(block == nullptr
                  ? "only a stream named in FROM can be expanded, and no field; {}[_] stands for each slot of the input"
                  : "a window or reducer over a sum mixes its streams; {}[_] stands for each slot of the input",
              stream_.name());
    return nullptr;
  }

  bool make_room(Node at, std::int64_t more_fields, std::uint64_t nodes_each) const {
    const std::int64_t total = width_ + more_fields;
    if (total > limits::fields) {
      error(at, "Stream '{}' would have {} fields, more than the limit of {}", stream_.name(), total, limits::fields);
      return false;
    }
    plan_.reserve(at, spared_nodes_ + more_fields * nodes_each);
    return true;
  }

  Plan plan_;
  Stream stream_;
  InputNames& names_;
  ReferenceLookup& lookup_;
  TimeFields& times_;
  Aliases aliases_;
  bool has_named_slots_;
  /// How many more nodes the plan would have if its like fields were spelt out. They count towards its budget.
  std::uint64_t& spared_nodes_;
  std::map<std::string, Wildcard, std::less<>> wildcards_;
  OutputAxis axis_;
  std::optional<Blocks> blocks_;
  std::vector<Field> fields_;
  std::int64_t width_ = 0;
};

void refuse_wildcards_in_rules(Stream stream) {
  for (const Node wildcard : stream.rule_list().walk(Kind::each))
    error(
        wildcard.parent(),
        "A rule reads only the record of the stream it is attached to, '{}', one slot at a time: '_' cannot stand here",
        stream.name());
  if (!stream.rule_list().walk(Kind::each).empty()) return;
  for (const Kind kind : {Kind::across_call, Kind::axis_position})
    for (const Node node : stream.rule_list().walk(kind))
      error(node, "A rule on '{}' reads one slot at a time, so it has neither ACROSS nor axis()", stream.name());
}

/// The width of a plugin's operator may depend on its operand's interval, so a plan that has one needs intervals this
/// early. False if the stream has none, which is or will be reported.
bool settle_interval(Stream stream) {
  if (!stream.from().prepare_operators()) return false;
  const std::optional<Fraction> interval = stream.from().interval();
  if (!interval || !interval->is_small()) return false;
  stream.set(Key::interval, *interval);
  const auto written = stream.find<From>(Key::written_from);
  return !written || written->prepare_operators();
}

void expand_wildcards(Plan plan) {
  sort_by_dependency(plan);
  const bool has_operator_calls = !plan.root().walk(Kind::operator_call).empty();
  bool has_named_slots = false;
  std::vector<bool> expanded(plan.root().operand_count());
  const auto is_expanded = [&](From read) -> bool { return expanded[read.stream().position()]; };
  constexpr std::int64_t many_slots = 4096;
  bool has_checked_size = false;
  std::uint64_t spared_nodes = 0;
  InputNames names(plan);
  ReferenceLookup lookup(plan);
  TimeFields times;
  for (const Stream stream : plan.streams()) {
    if (stream.is(Kind::source)) {
      expanded[stream.position()] = true;
      continue;
    }
    refuse_wildcards_in_rules(stream);
    if (std::ranges::all_of(stream.from().reads(), is_expanded) && (!has_operator_calls || settle_interval(stream))) {
      if (!has_checked_size && stream.from().width() >= many_slots) {
        has_checked_size = true;
        refuse_if_too_large(plan, expanded);
      }
      has_named_slots |= stream.from().has(Key::slot_names);
      expanded[stream.position()] = Expander(plan, stream, names, lookup, times, has_named_slots, spared_nodes).run();
      if (stream.is(Kind::substrate)) names.add_substrate(stream);
    } else {
      // No width is known, as on or behind a cycle. One field keeps the plan well formed until that is reported.
      stream.field_list().set_operands<Field>({Field::create("unknown", Expr::constant(0))});
    }
  }
  sort_by_interval(plan);
}

} // namespace

RQL_PASS(.name = "expandSchemaWildcards", .summary = "Expands * and [_], and names every field.",
         .needs = {property::from_split, property::from_recorded}, .establishes = {property::names_fixed},
         .run = expand_wildcards, .level = 3)
