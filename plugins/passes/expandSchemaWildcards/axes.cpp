#include "axes.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <rql/messages.hpp>

using namespace rql;

namespace {

std::optional<SlotAxis> axis_stated_on(Node node) {
  return axis_in_text(node.find<std::string_view>(Key::axis).value_or(""));
}

/// An operator's channels are named after those of its operand, or after that one's slots.
std::vector<std::string> channel_names_behind(From operation, std::int64_t channels, InputNames& names) {
  const Stream operand = operation.input();
  if (const std::optional<SlotAxis> axis = axis_stated_on(operand); axis && axis->channels == channels)
    return axis->channel_names;
  std::vector<std::string> slots;
  for (std::int64_t slot = 0; operand.width() == channels && slot < channels; ++slot)
    slots.push_back(names.kept(operation.operand(0), slot));
  // Two streams that are joined may have fields of one name.
  return std::set(slots.begin(), slots.end()).size() == slots.size() ? slots : std::vector<std::string>();
}

/// The references in a tree that still have `[_]` as their index.
std::vector<Expr> wildcards_in(Node top) {
  std::vector<Expr> references;
  for (const Node each : top.walk(Kind::each)) references.push_back(each.parent().as<Expr>());
  return references;
}

/// The nodes of a kind that have yet to be given their slots. Any other was copied in for the name of an earlier field.
std::vector<Expr> open_nodes(Node top, Kind kind) {
  std::vector<Expr> nodes = top.walk<Expr>(kind);
  std::erase_if(nodes, [](Expr node) { return node.has(Key::width); });
  return nodes;
}

Expr with_index(Expr reference, std::int64_t slot) {
  const Expr copy = reference.clone();
  copy.operand(0).replace_with(Expr::constant(static_cast<std::int32_t>(slot)));
  return copy;
}

void put_ranges(Expr call, std::int64_t length, std::string_view along, const std::vector<bool>& by_channel,
                std::int64_t channel) {
  std::size_t at = 0;
  for (const Expr reference : wildcards_in(call)) {
    const std::int64_t first = by_channel[at++] ? channel * length : 0;
    const std::vector<Node> ends{with_index(reference, first), with_index(reference, first + length - 1)};
    reference.replace_with(Node::create(Kind::slot_range, ends, reference).set(Key::width, length));
  }
  std::vector<Expr> placed = open_nodes(call, Kind::axis_position);
  placed.push_back(call);
  for (const Expr node : placed) {
    node.set(Key::width, length);
    // A long list of positions is carried only where it is read.
    if (!along.empty() && (node != call || call.operand(0).is(Kind::record_index))) node.set(Key::along, along);
  }
}

} // namespace

std::optional<SlotAxis> axis_of_slots(From from, std::int64_t first, std::int64_t count, InputNames& names) {
  const SlotOrigin origin = names.origin_of(from, first);
  std::optional<SlotAxis> axis = axis_stated_on(origin.stream ? Node(origin.stream) : Node(origin.operation));
  if (!axis || origin.is_interleaved || origin.slot != 0 ||
      count != (origin.stream ? origin.stream.width() : origin.operation.width()))
    return std::nullopt;
  if (!origin.stream) axis->channel_names = channel_names_behind(origin.operation, axis->channels, names);
  return axis;
}

std::optional<ItemLayout> ItemLayout::of(Field item, const FindWildcard& find) {
  const Stream stream = Stream::holding(item);
  ItemLayout layout;
  // Each ACROSS takes its own [_] and axis() out of this copy. Those that are left belong to the item.
  const Field rest = item.clone();
  for (const Expr call : open_nodes(rest, Kind::across_call))
    if (!layout.take_across(stream, call, find)) return std::nullopt;

  const std::int64_t channels = layout.folded_ != nullptr ? layout.folded_->channels() : 1;
  layout.fields_ = channels;
  std::vector<const Wildcard*> own;
  for (const Expr reference : wildcards_in(rest))
    if (own.emplace_back(find(reference)) == nullptr) return std::nullopt;
  if (!own.empty() && !layout.pair_wildcards(item, own)) return std::nullopt;
  if (channels > 1 && (layout.fields_ != channels || layout.spreads()) &&
      (layout.wildcard_->channels() != channels || layout.wildcard_->count != layout.fields_)) {
    error(item, "Stream '{}' has an item of {} slots, which do not pair with the {} channels that its ACROSS folds",
          stream.name(), layout.fields_, channels);
    return std::nullopt;
  }
  const std::vector<Expr> left = open_nodes(rest, Kind::axis_position);
  layout.reads_axis_ = !left.empty();
  if (layout.reads_axis_ && !layout.wildcard_) {
    error(left.front(), "Stream '{}' calls axis() where there is no [_]", stream.name())
        .help("axis() is the position of the slot that [_] stands for, as in sum(ACROSS axis() * s[_])");
    return std::nullopt;
  }
  return layout;
}

/// RetractorDB's rule is to go slot by slot, as far as the shortest goes. But beside channels along an axis, a stream
/// may instead have a slot for each channel, as a baseline has, or for each position, as a reference spectrum has.
bool ItemLayout::pair_wildcards(Field item, std::span<const Wildcard* const> own) {
  const Wildcard& leader =
      **std::ranges::max_element(own, {}, [](const Wildcard* each) { return each->axis ? each->channels() : 0; });
  wildcard_ = &leader;
  fields_ = leader.count;
  for (const Wildcard* const each : own) {
    const bool differs = leader.axis && each->count != leader.count;
    const bool suits_channels = differs && !each->axis && each->count == leader.channels();
    const bool suits_positions = differs && each->channels() == 1 && each->count == leader.length();
    if (differs && leader.channels() > 1 && suits_channels == suits_positions) {
      error(item, "Stream '{}' pairs a width of {} with {} channels of {} positions, which {}",
            Stream::holding(item).name(), each->count, leader.channels(), leader.length(),
            suits_channels ? "could go either way" : "does not fit")
          .help("beside channels along an axis, a [_] needs a slot for each channel, for each position, or for both")
          .help("an ACROSS in the same item always goes by channel, as in e[_] - mean(ACROSS e[_])");
      return false;
    }
    pairings_.push_back(suits_channels    ? Pairing::by_channel
                        : suits_positions ? Pairing::by_position
                                          : Pairing::by_slot);
    if (pairings_.back() == Pairing::by_slot) fields_ = std::min(fields_, each->count);
  }
  first_slot_ = own[std::ranges::find(pairings_, Pairing::by_slot) - pairings_.begin()]->first;
  return true;
}

bool ItemLayout::spreads() const {
  return std::ranges::any_of(pairings_, [](Pairing each) { return each != Pairing::by_slot; });
}

bool ItemLayout::take_across(Stream stream, Expr call, const FindWildcard& find) {
  const Wildcard* leader = nullptr;
  std::vector<bool> by_channel;
  for (const Expr reference : wildcards_in(call)) {
    const Wildcard* const wildcard = find(reference);
    if (wildcard == nullptr) return false;
    if (leader != nullptr && wildcard->length() != leader->length()) {
      error(reference, "Stream '{}' folds ACROSS {} slots and {} at once", stream.name(), leader->length(),
            wildcard->length())
          .help("all the [_] of one ACROSS must stand for as many slots, in each channel");
      return false;
    }
    if (folded_ != nullptr && folded_->channels() > 1 && wildcard->channels() > 1 &&
        wildcard->channels() != folded_->channels()) {
      error(reference, "Stream '{}' has an item that folds {} channels and {} at once", stream.name(),
            folded_->channels(), wildcard->channels());
      return false;
    }
    if (leader == nullptr || (!leader->axis && wildcard->axis)) leader = wildcard;
    if (folded_ == nullptr || wildcard->channels() > folded_->channels()) folded_ = wildcard;
    by_channel.push_back(wildcard->channels() > 1);
  }
  if (leader == nullptr) {
    error(call, "Stream '{}' has an ACROSS with no [_] of its own to fold", stream.name())
        .help("write mean(ACROSS a[_]) for all the slots of the stream a; to fold the results of another ACROSS, give "
              "those a SELECT of their own");
    return false;
  }
  const Across& across = acrosses_.emplace_back(
      Across{leader->length(), leader->axis ? text_of_axis(leader->axis->of_one_channel()) : "", by_channel});
  put_ranges(call, across.length, across.along, by_channel, 0);
  return true;
}

std::int64_t ItemLayout::like_fields() const {
  if (reads_axis_) return 1;
  if (spreads()) return fields_ / wildcard_->channels();
  return fields_ / (folded_ != nullptr ? folded_->channels() : 1);
}

void ItemLayout::fill(Field copy, std::int64_t field, std::int64_t count) const {
  if (!acrosses_.empty()) {
    const std::int64_t channel = field / (fields_ / folded_->channels());
    auto across = acrosses_.begin();
    for (const Expr call : open_nodes(copy, Kind::across_call)) {
      put_ranges(call, across->length, across->along, across->by_channel, channel);
      ++across;
    }
  }
  for (auto pairing = pairings_.begin(); const Expr reference : wildcards_in(copy)) {
    const std::int64_t slot = *pairing == Pairing::by_slot      ? field
                              : *pairing == Pairing::by_channel ? field / wildcard_->length()
                                                                : field % wildcard_->length();
    if (*pairing++ != Pairing::by_channel) reference.over_slots(count);
    reference.operand(0).replace_with(Expr::constant(static_cast<std::int32_t>(slot)));
  }
  for (const Expr position : open_nodes(copy, Kind::axis_position))
    position.replace_with(Expr::constant(wildcard_->axis ? wildcard_->axis->position(field % wildcard_->length())
                                                         : static_cast<double>(field)));
}

void OutputAxis::add_item(const SlotAxis* axis, std::int64_t length, std::string_view name) {
  is_lost_ |= axis == nullptr || (axis_ && (axis_->of_one_channel() != axis->of_one_channel() || length != length_));
  if (is_lost_) return;
  const bool is_prefix = name.ends_with('*');
  if (is_prefix) name.remove_suffix(1);
  std::vector<std::string> own;
  for (std::size_t channel = 0; std::cmp_less(channel, axis->channels); ++channel)
    own.push_back(name.empty() || is_prefix ? format("{}{}", name, axis->channel_name(channel))
                  : axis->channels == 1     ? std::string(name)
                                            : format("{}_{}", name, axis->channel_name(channel)));
  names_.insert(names_.end(), own.begin(), own.end());
  if (axis_) {
    axis_->channels += axis->channels;
    axis_->channel_names = names_;
  } else {
    axis_ = *axis;
    length_ = length;
    if (!name.empty() && (is_prefix || axis->channels == 1)) axis_->channel_names = own;
  }
}

void OutputAxis::put_on(Stream stream) {
  if (is_lost_ || !axis_) return;
  std::vector<std::string>& names = axis_->channel_names;
  if (std::set(names.begin(), names.end()).size() != names.size()) names.clear();
  stream.set(Key::axis, text_of_axis(*axis_));
}
