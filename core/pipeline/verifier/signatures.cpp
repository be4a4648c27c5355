#include "core/pipeline/verifier/signatures.hpp"

#include <array>
#include <bit>
#include <limits>

#include "core/value/typing.hpp"

namespace rql::pipeline::verifier {
namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

/// The values that a standard attribute may have.
struct Domain {
  /// None if any will do.
  RqlValueType type = RQL_VALUE_NONE;
  std::int64_t least = 0;
  std::int64_t most = largest;
};

constexpr Domain domain_of(Key key) {
  switch (key) {
  case Key::value: return {};
  case Key::name:
  case Key::stream:
  case Key::field:
  case Key::path:
  case Key::source_kind:
  case Key::refusal:
  case Key::axis_unit:
  case Key::spelling: return {RQL_VALUE_TEXT};
  case Key::interval:
  case Key::duration: return {RQL_VALUE_FRACTION, 1};
  case Key::timeout: return {RQL_VALUE_FRACTION};
  case Key::with:
  case Key::written_from: return {RQL_VALUE_NODE};
  case Key::type: return {RQL_VALUE_INTEGER, RQL_BYTE, RQL_STRING};
  case Key::profile: return {RQL_VALUE_INTEGER, RQL_PROFILE_DEFAULT, RQL_PROFILE_GENERIC};
  case Key::aggregate: return {RQL_VALUE_INTEGER, RQL_AGGREGATE_MIN, RQL_AGGREGATE_SUM};
  case Key::disposable:
  case Key::oneshot:
  case Key::hold:
  case Key::pads:
  case Key::in_seconds:
  case Key::interleaved: return {RQL_VALUE_INTEGER, 1, 1};
  case Key::count:
  case Key::step: return {RQL_VALUE_INTEGER, 1};
  case Key::length:
  case Key::start:
  case Key::stop: return {RQL_VALUE_INTEGER, -largest};
  case Key::oldest:
  case Key::newest: return {RQL_VALUE_INTEGER, -unbounded / 2, unbounded / 2};
  case Key::axis_step: return {RQL_VALUE_REAL};
  case Key::capacity:
  case Key::demand: return {RQL_VALUE_INTEGER, 1, unbounded};
  case Key::slot:
  case Key::offset:
  case Key::origin:
  case Key::tail:
  case Key::retention:
  case Key::segments:
  case Key::instances:
  case Key::distance:
  case Key::rows:
  case Key::group: return {RQL_VALUE_INTEGER};
  default: return {};
  }
}

struct Signature {
  std::size_t fewest_operands = 0;
  std::size_t most_operands = 0;
  /// A bit for each key that must be present.
  std::uint64_t required = 0;
};

constexpr std::uint64_t bits(auto... keys) { return (... | (std::uint64_t{1} << static_cast<RqlKey>(keys))); }

constexpr Signature signature_of(Kind kind) {
  constexpr std::size_t any = ~std::size_t{0};
  switch (kind) {
  case Kind::list: return {0, any};
  case Kind::directive: return {0, 0, bits(Key::name, Key::value)};
  case Kind::source: return {1, 1, bits(Key::name, Key::interval)};
  case Kind::query:
  case Kind::substrate: return {4, 4, bits(Key::name, Key::profile)};
  case Kind::field: return {0, 1};
  case Kind::window_group: return {1, 1, bits(Key::rows)};
  case Kind::rule: return {2, 2, bits(Key::name)};
  case Kind::dump: return {0, 0, bits(Key::start, Key::stop)};
  case Kind::system: return {0, 0, bits(Key::value)};
  case Kind::definition: return {2, 3, bits(Key::name)};
  case Kind::select_call:
  case Kind::definition_call: return {0, any, bits(Key::name)};
  case Kind::parameter:
  case Kind::stream_parameter: return {0, 1, bits(Key::name)};
  case Kind::number_list: return {1, any};
  case Kind::read: return {0, 1, bits(Key::stream)};
  case Kind::join:
  case Kind::where:
  case Kind::repeat:
  case Kind::interleave: return {2, 2};
  case Kind::shift: return {1, 1, bits(Key::distance)};
  case Kind::decimate:
  case Kind::deinterleave_left:
  case Kind::deinterleave_right: return {1, 1, bits(Key::interval)};
  case Kind::slide: return {1, 1, bits(Key::step, Key::length)};
  case Kind::reduce: return {1, 1, bits(Key::aggregate)};
  case Kind::every: return {1, 2};
  case Kind::operator_call: return {1, any, bits(Key::name)};
  case Kind::setting: return {0, 0, bits(Key::value)};
  case Kind::reference: return {0, 1, bits(Key::name)};
  case Kind::aggregate: return {1, 1, bits(Key::aggregate)};
  case Kind::bare_reducer: return {0, 1, bits(Key::aggregate)};
  case Kind::stream_slot: return {0, 0, bits(Key::stream, Key::slot)};
  case Kind::constant: return {0, 0, bits(Key::type, Key::value)};
  case Kind::input_slot:
  case Kind::output_slot: return {0, 0, bits(Key::slot)};
  case Kind::window_result: return {0, 0, bits(Key::aggregate, Key::group)};
  case Kind::call:
  case Kind::recurrence_call: return {0, any, bits(Key::name)};
  case Kind::across_call:
  case Kind::aggregate_call: return {0, any};
  case Kind::slot_range: return {2, 2};
  case Kind::number: return {0, 0, bits(Key::value, Key::refusal)};
  case Kind::option: return {0, 0, bits(Key::name, Key::value, Key::spelling)};
  default:
    if (value::is_binary_operator(kind)) return {2, 2};
    return value::is_unary_operator(kind) ? Signature{1, 1} : Signature{};
  }
}

/// Every node of a plan is checked several times, so the answers are laid out beforehand.
template <std::size_t size, class Word, class Answer>
constexpr auto tabulate(Answer (*answer)(Word)) {
  std::array<Answer, size> table;
  for (std::size_t i = 0; i < size; ++i) table[i] = answer(static_cast<Word>(i));
  return table;
}

constexpr auto domains = tabulate<64>(domain_of);
constexpr auto signatures = tabulate<static_cast<std::size_t>(Kind::view)>(signature_of);

void check_attribute(const plan::Plan& plan, NodeId node, const plan::Attribute& attribute, const Domain& domain) {
  const auto refuse = [&](const std::string& why) {
    fail(plan, node, always, "the attribute '{}' of a '{}' node {}", plan.keys().name(attribute.key),
         plan::name_of(plan.kind(node)), why);
  };
  if (attribute.type != domain.type) {
    // In a body, a parameter may stand for a number.
    const bool is_number = domain.type == RQL_VALUE_INTEGER || domain.type == RQL_VALUE_FRACTION;
    if (is_number && attribute.type == RQL_VALUE_NODE && plan.kind(plan.owner(node)) == Kind::definition) return;
    constexpr std::array types{"", "an integer", "a real", "a fraction", "text", "a node"};
    refuse(fmt::format("must be {}, not {}", types[domain.type], types[attribute.type]));
  } else if (domain.type == RQL_VALUE_INTEGER &&
             (attribute.integer < domain.least || attribute.integer > domain.most)) {
    refuse(fmt::format("is {}, outside {} to {}", attribute.integer, domain.least, domain.most));
  } else if (domain.type == RQL_VALUE_FRACTION && attribute.fraction.numerator < domain.least) {
    refuse(domain.least > 0 ? "must be positive" : "must not be negative");
  }
}

} // namespace

void check_signature(const plan::Plan& plan, NodeId node) {
  const Kind kind = plan.kind(node);
  if (kind >= Kind::view) fail(plan, node, always, "a '{}' node belongs among columns", plan::name_of(kind));
  const Signature& signature = signatures.at(static_cast<std::size_t>(kind));
  if (const std::size_t count = plan.operands(node).size();
      count < signature.fewest_operands || count > signature.most_operands)
    fail(plan, node, always, "a '{}' node has {} operands instead of {}", plan::name_of(kind), count,
         count < signature.fewest_operands ? signature.fewest_operands : signature.most_operands);

  std::uint64_t missing = signature.required;
  for (const plan::Attribute& attribute : plan.attributes(node)) {
    const auto key = static_cast<std::size_t>(attribute.key);
    if (key >= domains.size()) break;
    missing &= ~bits(attribute.key);
    if (domains[key].type != RQL_VALUE_NONE) check_attribute(plan, node, attribute, domains[key]);
  }
  if (missing != 0)
    fail(plan, node, always, "a '{}' node lacks the attribute '{}'", plan::name_of(kind),
         plan.keys().name(static_cast<Key>(std::countr_zero(missing))));
}

} // namespace rql::pipeline::verifier
