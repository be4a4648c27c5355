// Making, recognising and removing substrates, the streams that the compiler owns.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <rql/names.hpp>
#include <rql/plan.hpp>

namespace rql {
namespace detail {

/// A short name that stands for a long one: its FNV-1a hash.
inline std::string hashed_name(std::string_view token, std::string_view name) {
  std::uint64_t hash = 14695981039346656037U;
  for (const unsigned char byte : name) hash = (hash ^ byte) * 1099511628211U;
  std::string hashed = format("{}_x", token);
  for (int shift = 60; shift >= 0; shift -= 4) hashed += "0123456789abcdef"[hash >> shift & 15];
  return hashed;
}

} // namespace detail

/// The name of the substrate that computes one operator over `read`s, as in "STREAM_TIMEMOVE_3_a".
inline std::string substrate_name(From from) {
  constexpr std::size_t longest = 200;
  const std::string_view token =
      detail::token_of(from.kind(), from.find<Aggregate>(Key::aggregate).value_or(Aggregate{}));
  if (token.empty()) detail::fail("it met a FROM operator that is newer than the SDK that it was built with");
  std::string name(token);
  const auto add = [&name](std::int64_t number) {
    name += format("_{}{}", number < 0 ? "N" : "", number < 0 ? -number : number);
  };
  const auto add_interval = [&] {
    if (const auto interval = from.find<Fraction>(Key::interval))
      for (const auto term : {interval->numerator(), interval->denominator()}) add(static_cast<std::int64_t>(term));
  };

  for (const Key key : {Key::distance, Key::step, Key::length})
    if (const auto parameter = from.find<std::int64_t>(key)) add(*parameter);
  if (from.is(Kind::decimate)) add_interval();
  for (const From read : from.reads()) name.append("_").append(read.name());
  if (!from.is(Kind::decimate)) add_interval();
  return name.size() <= longest ? name : detail::hashed_name(token, name);
}

/// Adds substrates to the end of a plan, with the storage profile that its directives give them.
class SubstrateMaker {
public:
  explicit SubstrateMaker(Plan plan) : plan_(plan) {
    std::string_view chosen = "DEFAULT";
    for (const Node node : plan.root().operands()) {
      if (!node.is(Kind::directive)) continue;
      const auto name = node.get<std::string_view>(Key::name);
      if (name == ":DEFAULT") chosen = "MEMORY";
      if (name != ":SUBSTRAT") continue;
      chosen = node.get<std::string_view>(Key::value);
      break;
    }
    for (RqlProfile each = RQL_PROFILE_DEFAULT; each <= RQL_PROFILE_GENERIC; ++each)
      if (lower_case(name_of(Profile{each})) == lower_case(chosen)) profile_ = Profile{each};
  }

  /// The caller sets whatever earlier passes have given every stream, such as its interval.
  Stream add(std::string_view name, From from, const std::vector<Field>& fields) const {
    const Node field_list = Node::create(Kind::list, {fields.begin(), fields.end()});
    const Node made =
        Node::create(Kind::substrate, {field_list, from, Node::create(Kind::list), Node::create(Kind::list)}, from);
    return plan_.root().append(made.set(Key::name, name).set(Key::profile, profile_).as<Stream>());
  }

private:
  Plan plan_;
  Profile profile_ = Profile::standard;
};

/// Whether a stream's k-th field is `input_slot` k for every slot of its input, as after `SELECT *`.
inline bool copies_input(Stream stream) {
  if (stream.is(Kind::source) || stream.width() != stream.from().width()) return false;
  std::int64_t slot = 0;
  return std::ranges::all_of(stream.fields(), [&slot](Field field) {
    return field.expression().is(Kind::input_slot) && field.expression().slot() == slot++;
  });
}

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
