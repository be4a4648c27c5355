// Everything that a scalar function needs. A library may hold any number of them:
//
//   RQL_FUNCTION(twice, [](double x) { return 2 * x; })
//
// After the name come, in any order, one lambda for each overload and any of the settings below.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <rql/columns.hpp>
#include <rql/detail/kernel.hpp>

namespace rql {
namespace detail {

/// A descriptor and all that it points to. It is never freed; the chain of entries tells a leak checker that this is
/// meant.
struct FunctionEntry {
  RqlFunction descriptor{sizeof(RqlFunction), nullptr, "",      nullptr, 0, nullptr, nullptr,
                         RQL_FORM_SCALAR,     0,       nullptr, nullptr};
  TerminatedList<char> aliases;
  TerminatedList<RqlOverload> overloads;
  TerminatedList<RqlRefusal> refusals;
  std::int64_t length = 0;
  FunctionEntry* older = std::exchange(newest, this);

  [[gnu::used, gnu::visibility("hidden")]] static inline FunctionEntry* newest = nullptr;
};

/// A part of RQL_FUNCTION other than a plain lambda.
template <class Apply>
struct Setting {
  Apply apply;
};

template <class Apply>
Setting<Apply> setting(Apply apply) {
  return {std::move(apply)};
}

template <class Apply>
void add_part(FunctionEntry& entry, Setting<Apply> part) {
  part.apply(entry);
}

template <class Lambda>
void add_part(FunctionEntry& entry, Lambda lambda) {
  constexpr bool has_signature = requires { signature_of(lambda); };
  static_assert(has_signature, "an overload is a lambda that is not mutable and names its parameters' types; wrap a "
                               "generic one in rql::for_types<...>() or rql::for_numbers()");
  if constexpr (has_signature) entry.overloads.add(decltype(signature_of(lambda))::overload(std::move(lambda)));
}

template <class... Part>
void describe_function(Library& library, const char* name, Part... parts) {
  auto& entry = *new FunctionEntry;
  (add_part(entry, std::move(parts)), ...);
  for (const RqlOverload* const* each = entry.overloads.data(); *each != nullptr; ++each)
    const_cast<RqlOverload*>(*each)->length = entry.length;
  entry.descriptor.name = name;
  entry.descriptor.aliases = entry.aliases.data();
  entry.descriptor.overloads = entry.overloads.data();
  entry.descriptor.refusals = entry.refusals.data();
  library.functions.add(&entry.descriptor);
}

} // namespace detail

/// One overload for each of the types, from a lambda with one template parameter, as in `[]<class T>(T a, T b)`.
template <class... T, class Generic>
auto for_types(Generic generic) {
  return detail::setting([=](detail::FunctionEntry& entry) {
    (entry.overloads.add(decltype(detail::signature_of(&Generic::template operator()<T>))::overload(generic)), ...);
  });
}

/// As for_types, with the six numeric types.
template <class Generic>
auto for_numbers(Generic generic) {
  return for_types<std::uint8_t, std::int32_t, std::uint32_t, Rational, float, double>(std::move(generic));
}

/// One sentence on what the function gives.
inline auto summary(const char* text) {
  return detail::setting([=](detail::FunctionEntry& entry) { entry.descriptor.summary = text; });
}

/// Another name for the function.
inline auto alias(const char* name) {
  return detail::setting([=](detail::FunctionEntry& entry) { entry.aliases.add(name); });
}

/// The width of a STRING result. Without it, that is 32 more than the width of all STRING arguments together.
inline auto result_width(std::int64_t bytes) {
  return detail::setting([=](detail::FunctionEntry& entry) { entry.length = bytes; });
}

/// Makes a STRING result just as wide as all STRING arguments together.
inline auto keeps_width() { return result_width(RQL_LENGTH_OF_ARGUMENTS); }

/// Lets a query set the width of a STRING result, as in f(x : 8).
inline auto takes_width() {
  return detail::setting([](detail::FunctionEntry& entry) { entry.descriptor.takes_width = 1; });
}

/// Makes an argument of this type a compile error instead of promoting it. `advice` says what to write instead.
inline auto refuse(Type type, const char* advice = nullptr) {
  return detail::setting([=](detail::FunctionEntry& entry) {
    entry.refusals.add(new RqlRefusal{sizeof(RqlRefusal), static_cast<RqlType>(type), advice});
  });
}

} // namespace rql

#define RQL_FUNCTION(name, ...)                                                                                        \
  RQL_DETAIL_CONTRIBUTE(                                                                                               \
      [](::rql::detail::Library& rql_library) { ::rql::detail::describe_function(rql_library, #name, __VA_ARGS__); })
