#include "time_fields.hpp"

#include <cctype>

#include <rql/names.hpp>

namespace {

using namespace rql;

/// The field of a source that its option `time` names, if any. A column's label may hold signs that a name cannot.
Field field_of_times(Stream source) {
  const auto letters = [](std::string_view text) {
    std::string kept = lower_case(text);
    std::erase_if(kept, [](unsigned char letter) { return std::isalnum(letter) == 0; });
    return kept;
  };
  const std::optional<Node> options = source.is(Kind::source) ? source.find<Node>(Key::with) : std::nullopt;
  for (const Node option : options ? options->operands() : std::vector<Node>())
    if (const auto label = option.find<std::string_view>(Key::value);
        label && option.get<std::string_view>(Key::name) == "time")
      for (const Field field : source.fields())
        if (letters(field.name()) == letters(*label)) return field;
  return {};
}

} // namespace

TimeFields::Origin TimeFields::in(Stream stream) const {
  if (const auto known = passed_.find(stream); known != passed_.end()) return known->second;
  return {stream, stream ? field_of_times(stream) : Field()};
}

void TimeFields::pass_on(Stream from, Stream to) {
  if (const Origin times = in(from); times.field) passed_.emplace(to, times);
}
