#include "input_names.hpp"

#include <algorithm>
#include <stdexcept>

#include <rql/axis.hpp>
#include <rql/substrates.hpp>

namespace {

using namespace rql;

std::string reducer_field_name(Aggregate reducer) {
  return reducer == Aggregate::min   ? "min"
         : reducer == Aggregate::max ? "max"
         : reducer == Aggregate::avg ? "avg"
                                     : "sum";
}

bool keeps_names(From from) {
  switch (from.kind()) {
  case Kind::read: return public_name(from.name()) != from.name();
  case Kind::join:
  case Kind::slide: return false;
  case Kind::every:
  case Kind::where:
  case Kind::repeat:
  case Kind::interleave:
  case Kind::shift:
  case Kind::decimate:
  case Kind::deinterleave_left:
  case Kind::deinterleave_right: return true;
  case Kind::operator_call: return !from.has(Key::count);
  default: throw std::logic_error("it does not know how this FROM operator names its slots");
  }
}

bool passes_slots_on(From from) {
  return from.is(Kind::read) || from.is(Kind::join) || (!from.is(Kind::reduce) && keeps_names(from));
}

/// Whether a node is of the language that RetractorDB has.
bool is_original(Node node) {
  const Kind kind = node.kind();
  if (kind == Kind::query) return public_name(node.as<Stream>().name()) == node.as<Stream>().name();
  if (kind == Kind::field) return !keeps_slot_name(node);
  const auto is_among = [kind](Kind first, Kind last) { return kind >= first && kind <= last; };
  return is_among(Kind::list, Kind::option) || is_among(Kind::read, Kind::reduce) ||
         is_among(Kind::star, Kind::stream_slot) || is_among(Kind::constant, Kind::call) ||
         is_among(Kind::add, Kind::complement);
}

} // namespace

InputNames::InputNames(Plan plan)
    : hides_substrates_(!plan.streams(Kind::substrate).empty() &&
                        !std::ranges::all_of(plan.root().walk(), is_original)) {}

void InputNames::add_substrate(Stream substrate) {
  if (hides_substrates_ && is_anonymous(substrate)) owners_.emplace(substrate, owners_of(substrate.from()));
}

std::vector<InputNames::Owner> InputNames::owners_of(From from) const {
  std::vector<Owner> owners;
  std::int64_t start = 0;
  for (const From read : from.reads()) {
    if (const auto found = owners_.find(read.stream()); found != owners_.end()) {
      for (const Owner& each : found->second) owners.push_back({start + each.end, each.name});
    } else {
      owners.push_back({start + read.stream().width(), public_name(read.name())});
    }
    start = owners.back().end;
    if (!from.is(Kind::join)) break;
  }
  if (passes_slots_on(from)) return owners;
  return {{from.width(), owners.front().name}};
}

/// A stream's own field names, with one for each element of an array.
const std::vector<std::string>& InputNames::slot_names(Stream stream) {
  std::vector<std::string>& names = slot_names_[stream];
  if (!names.empty()) return names;
  for (const Field field : stream.fields()) {
    if (const std::int64_t count = field.count(); count == 1 || field.is_like_fields())
      for (const std::string_view name : field.names()) names.emplace_back(name);
    else
      for (std::int64_t element = 0; element < count; ++element)
        names.push_back(format("{}_{}", field.name(), element));
  }
  return names;
}

// Where two substrates clash in name, which is refused later, a FROM may have fewer slots than was written.
std::vector<std::string> InputNames::for_star(From from, std::int64_t first, std::int64_t count) {
  if (from.is(Kind::reduce)) return {reducer_field_name(from.get<Aggregate>(Key::aggregate))};
  if (const std::vector<std::string_view> given = names_given_by(from); !given.empty())
    return {given.begin() + first, given.begin() + first + count};

  const std::vector<Owner> owners = owners_of(from);
  const Stream named = keeps_names(from) ? from.input() : Stream();
  auto owner = owners.begin();
  std::vector<std::string> names;
  names.reserve(count);
  for (std::int64_t slot = first; slot < first + count; ++slot) {
    while (slot >= owner->end && owner + 1 != owners.end()) ++owner;
    if (named && slot >= std::ssize(slot_names(named))) break;
    names.push_back(named ? slot_names(named)[slot] : format("{}_{}", owner->name, slot));
  }
  return names;
}

std::string InputNames::kept(From from, std::int64_t slot) {
  const SlotOrigin origin = origin_of(from, slot);
  return origin.stream ? slot_names(origin.stream).at(origin.slot) : for_star(origin.operation, origin.slot, 1).front();
}

std::vector<std::string_view> names_given_by(From operation) {
  const auto lines = operation.find<std::string_view>(Key::slot_names);
  return lines ? detail::split(*lines, '\n') : std::vector<std::string_view>();
}

SlotOrigin InputNames::origin_of(From from, std::int64_t slot) {
  const auto remember = [this, from, slot](SlotOrigin origin) { return origins_[from][slot] = origin; };
  bool is_interleaved = false;
  while (passes_slots_on(from)) {
    if (const auto known = origins_.find(from); known != origins_.end() && known->second.contains(slot)) {
      SlotOrigin origin = known->second.at(slot);
      origin.is_interleaved |= is_interleaved;
      return remember(origin);
    }
    is_interleaved |= from.is(Kind::interleave);
    Stream input = from.input();
    if (from.is(Kind::join) && slot >= input.width()) {
      slot -= input.width();
      input = from.input(1);
    }
    if (!is_anonymous(input)) return remember({input, {}, std::min(slot, input.width() - 1), is_interleaved});
    from = input.from();
  }
  return remember({{}, from, slot, is_interleaved});
}
