// The names of the slots of an input record.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include <rql/plan.hpp>

/// Where a slot of an input record comes from: a stream that has a name of its own, or else the operator that makes it.
struct SlotOrigin {
  rql::Stream stream;
  rql::From operation;
  std::int64_t slot;
  /// Whether it takes turns with the slot of another stream, under a #.
  bool is_interleaved;
};

/// Those that a plugin's operator gives its slots, if it does.
std::vector<std::string_view> names_given_by(rql::From operation);

/// It remembers what it learns of a stream, so it is asked only about a split FROM whose streams have their final
/// fields.
class InputNames {
public:
  explicit InputNames(rql::Plan plan);

  /// Must be told of each substrate, after those that it reads.
  void add_substrate(rql::Stream substrate);

  /// The names that a star gives `count` slots, from `first` on.
  std::vector<std::string> for_star(rql::From from, std::int64_t first, std::int64_t count);

  /// The name that `AS *` gives a slot: that of the field which it passes on, or if an operator made it, a star's.
  std::string kept(rql::From from, std::int64_t slot);

  SlotOrigin origin_of(rql::From from, std::int64_t slot);

private:
  /// The answers of origin_of, without which each link of a long FROM would walk all those before it.
  std::unordered_map<rql::Node, std::unordered_map<std::int64_t, SlotOrigin>> origins_;

  /// The slots before `end` that are named after a stream, unless an earlier one has them.
  struct Owner {
    std::int64_t end;
    std::string_view name;
  };

  std::vector<Owner> owners_of(rql::From from) const;
  const std::vector<std::string>& slot_names(rql::Stream stream);

  /// RetractorDB names a field after a substrate, as in STREAM_ADD_a_b_0. Only a plan that it could compile does so
  /// here.
  bool hides_substrates_;
  std::unordered_map<rql::Stream, std::vector<Owner>> owners_;
  std::unordered_map<rql::Stream, std::vector<std::string>> slot_names_;
};

/// The stream that the call of a definition makes is named like hrv(lead). Its fields go by the definition's name
/// alone.
inline std::string_view public_name(std::string_view stream) { return stream.substr(0, stream.find('(')); }

/// Whether an item was written with `AS *` or `AS prefix*`.
inline bool keeps_slot_name(rql::Node item) {
  return item.find<std::string_view>(rql::Key::name).value_or("").ends_with('*');
}
