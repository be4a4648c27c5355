// The axes of an input record, and what ACROSS and axis() mean on them.
#pragma once

#include <functional>

#include <rql/axis.hpp>

#include "input_names.hpp"

/// The slots of an input record that one `x[_]` or `x.*` stands for.
struct Wildcard {
  std::int64_t first = 0;
  std::int64_t count = 0;
  /// With the names of its channels, if they have any.
  std::optional<rql::SlotAxis> axis = {};

  std::int64_t channels() const { return axis ? axis->channels : 1; }
  /// The slots of one channel.
  std::int64_t length() const { return count / channels(); }
};

/// The axis of these slots of a split FROM. They have one only if they are all the slots of one stream or operator.
std::optional<rql::SlotAxis> axis_of_slots(rql::From from, std::int64_t first, std::int64_t count, InputNames& names);

/// Gives the slots of a reference with `[_]`, or null after an error. They last as long as the function.
using FindWildcard = std::function<const Wildcard*(rql::Expr reference)>;

/// One item of a list. Each `[_]` and axis() in it belongs to the nearest ACROSS around it, or else to the item.
class ItemLayout {
public:
  /// Nothing after an error.
  static std::optional<ItemLayout> of(rql::Field item, const FindWildcard& find);

  /// The first of the item's own `[_]` that has an axis with the most channels, or else the first. Null if it has none.
  const Wildcard* wildcard() const { return wildcard_; }
  /// The first input slot of the first of its own `[_]` that has a slot for each field.
  std::int64_t first_slot() const { return first_slot_; }
  /// What an ACROSS in it folds, the one with the most channels. Null if it has none.
  const Wildcard* folded() const { return folded_; }
  /// One for each slot of its own `[_]`, or else one for each channel.
  std::int64_t fields() const { return fields_; }

  /// How many neighbouring fields differ only in the slots that their own `[_]` read. It divides fields().
  std::int64_t like_fields() const;

  /// Turns a copy of the item into its field of that number, or into so many like fields from that one on.
  void fill(rql::Field copy, std::int64_t field, std::int64_t count) const;

private:
  bool take_across(rql::Stream stream, rql::Expr call, const FindWildcard& find);
  bool pair_wildcards(rql::Field item, std::span<const Wildcard* const> own);
  /// Whether any of its own `[_]` is not paired by slot.
  bool spreads() const;

  /// How one of the item's own `[_]` goes with the slots of wildcard().
  enum class Pairing { by_slot, by_channel, by_position };
  /// In the order of the item's own `[_]`.
  std::vector<Pairing> pairings_;
  const Wildcard* wildcard_ = nullptr;
  const Wildcard* folded_ = nullptr;
  std::int64_t first_slot_ = 0;
  std::int64_t fields_ = 1;
  /// Whether it has an axis() of its own, which is another constant in each field.
  bool reads_axis_ = false;

  struct Across {
    std::int64_t length;
    /// As text, for one channel; empty if there is no axis.
    std::string along;
    /// For each of its `[_]`, whether that has several channels.
    std::vector<bool> by_channel;
  };
  /// Each comes after those within it.
  std::vector<Across> acrosses_;
};

/// Gathers the axis of a stream from its items. It has one if each of them is over all the slots of the same axis.
class OutputAxis {
public:
  /// `axis` is null for an item that keeps none, and has `length` slots for each channel. `name` is its AS name, or
  /// empty.
  void add_item(const rql::SlotAxis* axis, std::int64_t length, std::string_view name);
  void put_on(rql::Stream stream);

private:
  std::optional<rql::SlotAxis> axis_;
  std::int64_t length_ = 0;
  bool is_lost_ = false;
  /// The names of the channels, if there turn out to be several items.
  std::vector<std::string> names_;
};
