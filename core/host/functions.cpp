#include "core/host/functions.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"
#include "core/host/least_sizes.hpp"
#include "core/host/library.hpp"
#include "core/host/names.hpp"
#include "core/host/plugin_call.hpp"

namespace rql::host {
namespace {

constexpr std::size_t most_arguments = 63;

using Signature = std::span<const RqlType>;

Signature signature_of(const RqlOverload* overload) { return {overload->parameters, overload->arity}; }

bool is_type(RqlType type) { return type >= RQL_BYTE && type <= RQL_STRING; }

/// As in "(INTEGER, DOUBLE)".
std::string spelled(Signature signature) {
  std::string text;
  for (const RqlType type : signature) text.append(text.empty() ? "" : ", ").append(name_of(Type{type}));
  return "(" + text + ")";
}

std::string spelled(std::span<const RqlOverload* const> overloads) {
  std::string text;
  for (const RqlOverload* each : overloads) text.append(text.empty() ? "" : " or ").append(spelled(signature_of(each)));
  return text;
}

// Checking descriptors. Each function gives the fault, or nothing.

bool has_life_cycle(const RqlOverload& overload) {
  return overload.size >= size_with::life_cycle && overload.prepare != nullptr;
}

std::string fault_of(const RqlOverload& overload) {
  if (overload.size < least_size::overload) return "the size of an overload is not sizeof(RqlOverload)";
  if (overload.arity > most_arguments || (overload.arity != 0 && overload.parameters == nullptr))
    return fmt::format("an overload must have a list of at most {} parameters", most_arguments);
  if (!is_type(overload.result) || !std::ranges::all_of(signature_of(&overload), is_type))
    return "an overload has a parameter or result of an unknown type";
  if (overload.length < RQL_LENGTH_OF_ARGUMENTS || overload.length > limits::record_bytes)
    return "the width of its result is out of range";
  if (overload.kernel == nullptr) return "an overload has no kernel";
  if (has_life_cycle(overload) &&
      (overload.start == nullptr || overload.finish == nullptr || overload.discard == nullptr))
    return "an overload has only a part of the life cycle";
  return {};
}

/// What a function's form demands of an overload.
std::string misfit(const Function& function, const RqlOverload& overload) {
  const RqlOverload& first = *function.descriptor->overloads[0];
  const Signature signature = signature_of(&overload);
  if (has_life_cycle(overload) != (function.form != Form::scalar || has_life_cycle(first)))
    return "every overload must have a life cycle, unless it is a scalar and none has";
  if (has_life_cycle(overload) && overload.arity != first.arity)
    return "overloads with a life cycle must have the same number of parameters, since settings follow those";
  if (function.takes_index && (signature.empty() || signature[0] != RQL_DOUBLE))
    return "it takes the index, so its first parameter must be a DOUBLE";
  if (function.form != Form::scalar && signature.empty()) return "only a scalar can do without parameters";
  if (function.form == Form::stream_operator &&
      (signature.size() != 1 || signature[0] != RQL_DOUBLE || overload.result != RQL_DOUBLE || function.takes_index))
    return "a stream operator takes one DOUBLE and gives DOUBLE";
  return {};
}

std::span<const char* const> names_of_results(const RqlFunction& descriptor) {
  return items_of(descriptor.size >= size_with::result_names ? descriptor.results : nullptr);
}

std::string fault_of_results(const Function& function, const RqlOverload& overload) {
  const std::span<const char* const> names = names_of_results(*function.descriptor);
  const std::size_t count = overload.size >= size_with::result_count ? overload.results : 0;
  if (names.empty() && count <= 1) return {};
  if (count <= 1) return "it names its results, but an overload gives only one";
  if (names.size() != count)
    return fmt::format("an overload gives {} results, but rql::results() names {}", count, names.size());
  if (function.form == Form::stream_operator) return "a stream operator has slots, not results";
  if (overload.handles_nulls == 0 || overload.result == RQL_STRING)
    return "an overload with several results must handle NULLs, and give numbers";
  std::set<std::string_view> seen;
  for (const std::string_view name : names)
    if (!is_name(name) || !seen.insert(name).second)
      return fmt::format("the result '{}' is named twice, or by a keyword or no name", abridged(name));
  return {};
}

std::string fault_of(const Function& function, std::span<const std::string_view> names) {
  for (const std::string_view name : names)
    if (!is_name(name)) return fmt::format("a query cannot call '{}', which is a keyword or no name", abridged(name));
  if (function.form > Form::stream_operator) return "its form is unknown";
  const auto overloads = items_of(function.descriptor->overloads);
  if (overloads.empty()) return "it has no overload";
  for (std::size_t i = 0; i < overloads.size(); ++i) {
    if (std::string fault = fault_of(*overloads[i]); !fault.empty()) return fault;
    if (std::string fault = misfit(function, *overloads[i]); !fault.empty()) return fault;
    if (std::string fault = fault_of_results(function, *overloads[i]); !fault.empty()) return fault;
    for (const RqlOverload* earlier : overloads.first(i))
      if (std::ranges::equal(signature_of(earlier), signature_of(overloads[i])))
        return fmt::format("two overloads take {}", spelled(signature_of(earlier)));
  }
  for (const RqlRefusal* refusal : items_of(function.descriptor->refusals))
    if (refusal->size < least_size::refusal || !is_type(refusal->type)) return "a refusal has a wrong size or type";
  return {};
}

/// All but what depends on the overloads, which are yet to be checked.
Function function_of(const RqlFunction& descriptor, const std::string& library) {
  Function function{&descriptor, descriptor.name, library, 0, descriptor.takes_width != 0};
  if (descriptor.size < size_with::forms) return function;
  function.form = static_cast<Form>(descriptor.form);
  function.takes_index = descriptor.takes_index != 0;
  if (descriptor.arguments != nullptr) function.arguments = descriptor.arguments;
  function.results = std::max<std::int64_t>(std::ssize(names_of_results(descriptor)), 1);
  return function;
}

void count_parameters(Function& function) {
  for (const RqlOverload* each : items_of(function.descriptor->overloads)) {
    function.has_life_cycle = has_life_cycle(*each);
    function.parameters = each->arity - (function.takes_index ? 1 : 0);
    function.arities |= (function.has_life_cycle ? ~std::uint64_t{0} : 1) << function.parameters;
  }
}

// Choosing an overload.

bool promotes(Signature from, Signature to) {
  return std::ranges::equal(from, to, [](RqlType a, RqlType b) { return a == b || (a < b && b != RQL_STRING); });
}

/// The overloads that the arguments promote to, without those that lie above another.
std::vector<const RqlOverload*> lowest_overloads(const Function& function, Signature arguments) {
  std::vector<const RqlOverload*> lowest;
  for (const RqlOverload* each : items_of(function.descriptor->overloads)) {
    const auto is_below = [&](const RqlOverload* other) { return promotes(signature_of(other), signature_of(each)); };
    const auto is_above = [&](const RqlOverload* other) { return promotes(signature_of(each), signature_of(other)); };
    if (!promotes(arguments, signature_of(each)) || std::ranges::any_of(lowest, is_below)) continue;
    std::erase_if(lowest, is_above);
    lowest.push_back(each);
  }
  return lowest;
}

std::string stated_refusal(const Function& function, Signature arguments) {
  for (const RqlRefusal* refusal : items_of(function.descriptor->refusals))
    if (std::ranges::count(arguments, refusal->type) != 0)
      return fmt::format("'{}' over {} {} value is not implemented{}{}", function.name,
                         refusal->type == RQL_INTEGER ? "an" : "a", name_of(Type{refusal->type}),
                         refusal->advice != nullptr ? "; " : "", refusal->advice != nullptr ? refusal->advice : "");
  return {};
}

std::string mismatch(const Function& function, Signature arguments) {
  const auto overloads = items_of(function.descriptor->overloads);
  const auto has_string = [](Signature types) { return std::ranges::count(types, RQL_STRING) != 0; };
  if (has_string(arguments) && std::ranges::none_of(overloads, has_string, signature_of))
    return fmt::format("'{}' is not defined for string operands", function.name);
  const auto only_strings = [](Signature types) {
    return std::ranges::all_of(types, [](RqlType type) { return type == RQL_STRING; });
  };
  if (!has_string(arguments) && std::ranges::all_of(overloads, only_strings, signature_of))
    return fmt::format("'{}' is defined for string operands only, not for {}", function.name, spelled(arguments));
  if (constexpr std::size_t most_listed = 4; overloads.size() > most_listed)
    return fmt::format("'{}' cannot take {}{}", function.name, spelled(arguments),
                       has_string(arguments) ? ": convert the text to a number, or the number to text" : "");
  return fmt::format("'{}' takes {}, not {}", function.name, spelled(overloads), spelled(arguments));
}

Shape result_of(const RqlOverload& overload, std::span<const Shape> arguments, std::int64_t width) {
  if (overload.result != RQL_STRING) return {Type{overload.result}};
  if (width > 0 || overload.length > 0) return {Type::string, width > 0 ? width : overload.length};
  const bool keeps_width =
      overload.length == RQL_LENGTH_OF_ARGUMENTS && std::ranges::count(arguments, Type::string, &Shape::type) != 0;
  Shape result{Type::string, keeps_width ? 0 : default_string_length};
  for (const Shape& each : arguments) result.length += each.length;
  return result;
}

std::vector<std::string_view> names_of(const RqlFunction& descriptor) {
  std::vector<std::string_view> names{descriptor.name};
  for (const char* alias : items_of(descriptor.aliases)) names.emplace_back(alias);
  return names;
}

} // namespace

std::string_view name_of(Form form) {
  constexpr std::string_view names[] = {"scalar", "aggregate", "recurrence", "operator"};
  return names[static_cast<RqlForm>(form)];
}

Kind kind_of_call(Form form) {
  constexpr Kind kinds[] = {Kind::call, Kind::aggregate_call, Kind::recurrence_call, Kind::operator_call};
  return kinds[static_cast<RqlForm>(form)];
}

void Release::operator()(void* object) const {
  const PluginCall call("function", function->name, function->library);
  release(object);
}

std::span<const RqlOption* const> declared_options(const RqlFunction& descriptor) {
  return items_of(descriptor.size >= size_with::forms ? descriptor.options : nullptr);
}

Function checked_function(const RqlFunction& descriptor, const std::string& library) {
  if (descriptor.size < least_size::function || descriptor.name == nullptr)
    throw Error(Fault::configuration, fmt::format("a function in '{}' has no name or a wrong size", library));
  Function function = function_of(descriptor, library);
  if (const std::string fault = fault_of(function, names_of(descriptor)); !fault.empty())
    throw Error(Fault::configuration,
                fmt::format("function '{}' in '{}' is malformed: {}", abridged(descriptor.name), library, fault));
  count_parameters(function);
  return function;
}

void Functions::add(const RqlFunction& descriptor, const std::string& library, Registration registration) {
  Function function = checked_function(descriptor, library);
  function.options = std::move(registration.options);
  function.is_bundled = registration.is_bundled;
  enter({descriptor.name, library, registration.is_bundled, std::move(function)}, names_of(descriptor),
        registration.replace);
}

void Functions::add_lazily(const std::vector<std::string>& names, const std::string& library,
                           const Registration& registration, std::function<Function()> load) {
  enter({names.front(), library, registration.is_bundled, {}, std::move(load), false},
        std::vector<std::string_view>(names.begin(), names.end()), registration.replace);
}

void Functions::enter(Entry entry, std::span<const std::string_view> names, bool replace) {
  const std::size_t position = entries_.size();
  entries_.push_back(std::move(entry));
  const Entry& added = entries_.back();
  if (added.is_bundled) positions_[lower_case(std::string(bundled_prefix) + added.name)] = position;

  if (const auto replaced = positions_.find(lower_case(added.name)); replace && replaced != positions_.end()) {
    const std::size_t old = replaced->second;
    give_up_name(old);
    for (auto& [name, holder] : positions_)
      if (holder == old && !name.starts_with(bundled_prefix)) holder = position;
  }
  for (const std::string_view name : names) {
    std::size_t& holder = positions_.try_emplace(lower_case(name), position).first->second;
    if (holder == position) continue;
    const Entry& other = entries_[holder];
    if (other.is_bundled == added.is_bundled)
      throw Error(
          Fault::configuration,
          fmt::format("function '{}' is registered twice: by '{}' and by '{}'", name, other.library, added.library), {},
          {"rename it, or ask for the replacement in a manifest"});
    const std::size_t yielding = added.is_bundled ? position : std::exchange(holder, position);
    if (lower_case(entries_[yielding].name) == lower_case(name)) give_up_name(yielding);
  }
}

/// Calls are spelt with the function's `name`, which must therefore always lead back to it.
void Functions::give_up_name(std::size_t position) {
  Entry& entry = entries_[position];
  if (entry.is_bundled && !entry.name.starts_with(bundled_prefix))
    entry.function.name = entry.name.insert(0, bundled_prefix);
}

void Functions::remove(std::string_view name) {
  const auto found = positions_.find(lower_case(name));
  if (found == positions_.end()) return;
  const std::size_t removed = found->second;
  give_up_name(removed);
  std::erase_if(positions_,
                [&](const auto& each) { return each.second == removed && !each.first.starts_with(bundled_prefix); });
}

void Functions::set_options(std::string_view name, Options options) {
  if (find(name) == nullptr) return;
  Entry& entry = entries_[positions_.at(lower_case(name))];
  entry.function.options = std::move(options);
  entry.load = nullptr;
}

bool Functions::is_bundled_lazily(std::string_view name) const {
  const Entry& entry = entries_[positions_.at(lower_case(name))];
  return entry.is_bundled && entry.load != nullptr;
}

const Function* Functions::find(std::string_view name) const {
  const auto found = positions_.find(lower_case(name));
  if (found == positions_.end()) return nullptr;
  const Entry& entry = entries_[found->second];
  if (const std::atomic_ref is_loaded(entry.is_loaded); !is_loaded.load(std::memory_order_acquire)) {
    const std::scoped_lock lock(loading_mutex());
    if (!is_loaded) {
      entry.function = entry.load();
      entry.function.is_bundled = entry.is_bundled;
      if (entry.name.starts_with(bundled_prefix)) entry.function.name = entry.name;
    }
    is_loaded.store(true, std::memory_order_release);
  }
  return &entry.function;
}

std::vector<std::string_view> Functions::names() const {
  std::set<std::size_t> callable;
  for (const auto& [name, position] : positions_)
    if (!name.starts_with(bundled_prefix)) callable.insert(position);
  std::vector<std::string_view> names;
  names.reserve(callable.size());
  for (const std::size_t position : callable) names.emplace_back(entries_[position].name);
  return names;
}

std::vector<std::reference_wrapper<const Function>> Functions::all() const {
  std::vector<std::reference_wrapper<const Function>> functions;
  for (const std::string_view name : names()) functions.emplace_back(*find(name));
  return functions;
}

Resolution resolve(const Function& function, std::span<const Shape> arguments, std::int64_t width) {
  std::vector<RqlType> types;
  for (const Shape& each : arguments) types.push_back(static_cast<RqlType>(each.type));
  const auto refuse = [](std::string reason) { return Resolution{nullptr, {.refusal = std::move(reason)}}; };

  const std::vector<const RqlOverload*> lowest = lowest_overloads(function, types);
  if (lowest.empty() || !std::ranges::equal(signature_of(lowest.front()), types))
    if (std::string reason = stated_refusal(function, types); !reason.empty()) return refuse(std::move(reason));
  if (lowest.empty()) return refuse(mismatch(function, types));
  if (lowest.size() > 1)
    return refuse(fmt::format("the call of '{}' with {} is ambiguous: it could mean {}; convert an argument",
                              function.name, spelled(types), spelled(lowest)));
  return {lowest.front(), {result_of(*lowest.front(), arguments, width)}};
}

} // namespace rql::host
