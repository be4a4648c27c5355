// Making, recognising and removing substrates, the streams that the compiler owns.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <rql/names.hpp>
#include <rql/plan.hpp>

namespace rql {

/// The name of the substrate that computes one operator over `read`s, as in "STREAM_TIMEMOVE_3_a".
inline std::string substrate_name(From from) {
  return std::string(detail::from_abi(detail::ask<RqlText>(&RqlHost::substrate_name, from.handle())));
}

/// Adds substrates to the end of a plan, with the storage profile that its directives give them. This is for a pass
/// that chooses their names and fills them in itself; Plan::add_helper does all of that.
class SubstrateMaker {
public:
  explicit SubstrateMaker(Plan plan) : plan_(plan), profile_{detail::ask<RqlProfile>(&RqlHost::substrate_profile)} {}

  /// The caller sets whatever earlier passes have given every stream, such as its interval.
  Stream add(std::string_view name, From from, const std::vector<Field>& fields) const {
    const Node field_list = Node::create(Kind::list, {fields.begin(), fields.end()});
    const Node made =
        Node::create(Kind::substrate, {field_list, from, Node::create(Kind::list), Node::create(Kind::list)}, from);
    return plan_.root().append(made.set(Key::name, name).set(Key::profile, profile_).as<Stream>());
  }

private:
  Plan plan_;
  Profile profile_;
};

/// Whether a stream's k-th field is `input_slot` k for every slot of its input, as after `SELECT *`.
inline bool copies_input(Stream stream) {
  if (stream.is(Kind::source) || stream.width() != stream.from().width()) return false;
  std::int64_t slot = 0;
  return std::ranges::all_of(stream.fields(), [&slot](Field field) {
    const Expr value = field.expression();
    return value.is(Kind::input_slot) && value.slot_count() == field.count() &&
           value.slot() == std::exchange(slot, slot + field.count());
  });
}

/// Whether a substrate only stands for a piece of some FROM. One that a plugin made with a FROM of its own, as if the
/// user had written it, may be named in references, so it has to stay.
inline bool is_anonymous(Stream stream) { return stream.is(Kind::substrate) && !stream.has(Key::written_from); }

/// Whether an earlier stream has this one's name but another meaning. Such a plan is refused later, and an
/// optimisation must leave it alone so that the refusal does not depend on a switch.
inline bool name_clashes(Plan plan, Stream stream) {
  const Stream first = plan.find(stream.name());
  return first != stream &&
         !(first.is(Kind::substrate) && stream.is(Kind::substrate) && first.from().same_as(stream.from()));
}

/// Erases those of the named streams that are substrates with no reader, and in turn those that only they read.
inline void erase_unused_substrates(Plan plan, std::vector<std::string_view> names) {
  while (!names.empty()) {
    const Stream stream = plan.find(names.back());
    names.pop_back();
    if (!stream || !stream.is(Kind::substrate) || stream.is_used()) continue;
    for (const From read : stream.from().reads()) names.push_back(read.name());
    stream.erase();
  }
}

} // namespace rql
