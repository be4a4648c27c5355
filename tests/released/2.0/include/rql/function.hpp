// Everything that a scalar function needs. A library may hold any number of them:
//
//   RQL_FUNCTION(twice, [](double x) { return 2 * x; })
//
// After the name come, in any order, one lambda for each overload and any of the parts below.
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
  RqlFunction descriptor{sizeof(RqlFunction), nullptr, "",      nullptr, 0,      nullptr, nullptr,
                         RQL_FORM_SCALAR,     0,       nullptr, nullptr, nullptr};
  TerminatedList<char> aliases;
  TerminatedList<char> results;
  TerminatedList<RqlOverload> overloads;
  TerminatedList<RqlRefusal> refusals;
  TerminatedList<RqlOption> options;
  std::int64_t length = 0;
  FunctionEntry* older = std::exchange(newest, this);

  [[gnu::used, gnu::visibility("hidden")]] static inline FunctionEntry* newest = nullptr;
};

/// A part of RQL_FUNCTION other than a plain lambda.
template <class Apply>
struct Part {
  Apply apply;
};

template <class Apply>
Part<Apply> part(Apply apply) {
  return {std::move(apply)};
}

/// Adds the parts of an RQL_FUNCTION to its entry. The other forms have a class of the same shape.
struct ScalarForm {
  static constexpr RqlForm form = RQL_FORM_SCALAR;

  template <class Lambda>
  static void add(FunctionEntry& entry, Lambda lambda) {
    constexpr bool has_signature = requires { typename std::void_t<decltype(signature_of(lambda))>; };
    static_assert(has_signature, "an overload is a lambda that is not mutable and names its parameters' types; wrap a "
                                 "generic one in rql::for_types<...>() or rql::for_numbers()");
    if constexpr (has_signature)
      entry.overloads.add(Scalar<decltype(signature_of(lambda))>::overload(std::move(lambda), entry.descriptor));
  }
};

template <class Form, class Apply>
void add_part(FunctionEntry& entry, Part<Apply> part) {
  part.apply(entry);
}

template <class Form>
void add_part(FunctionEntry& entry, RqlOption option) {
  entry.options.add(new RqlOption(option));
}

template <class Form, class Overload>
void add_part(FunctionEntry& entry, Overload overload) {
  Form::add(entry, std::move(overload));
}

template <class Form, class... Parts>
void describe_function(Library& library, const char* name, Parts... parts) {
  auto& entry = *new FunctionEntry;
  (add_part<Form>(entry, std::move(parts)), ...);
  for (const RqlOverload* const* each = entry.overloads.data(); *each != nullptr; ++each)
    const_cast<RqlOverload*>(*each)->length = entry.length;
  entry.descriptor.name = name;
  entry.descriptor.aliases = entry.aliases.data();
  entry.descriptor.results = entry.results.data();
  entry.descriptor.overloads = entry.overloads.data();
  entry.descriptor.refusals = entry.refusals.data();
  entry.descriptor.form = Form::form;
  entry.descriptor.options = entry.options.data();
  library.functions.add(&entry.descriptor);
}

} // namespace detail

/// One overload for each of the types, from a lambda with one template parameter, as in `[]<class T>(T a, T b)`.
template <class... T, class Generic>
auto for_types(Generic generic) {
  return detail::part([=](detail::FunctionEntry& entry) {
    (entry.overloads.add(detail::Scalar<decltype(detail::signature_of(&Generic::template operator()<T>))>::overload(
         generic, entry.descriptor)),
     ...);
  });
}

/// As for_types, with the six numeric types.
template <class Generic>
auto for_numbers(Generic generic) {
  return for_types<std::uint8_t, std::int32_t, std::uint32_t, Rational, float, double>(std::move(generic));
}

/// One sentence on what the function gives.
inline auto summary(const char* text) {
  return detail::part([=](detail::FunctionEntry& entry) { entry.descriptor.summary = text; });
}

/// What a query writes between the brackets, for listings and messages, as in "x, hz, order = 4".
inline auto arguments(const char* text) {
  return detail::part([=](detail::FunctionEntry& entry) { entry.descriptor.arguments = text; });
}

/// Names the results of a function that returns several, as a std::array or a struct of doubles.
template <std::convertible_to<const char*>... Name>
auto results(Name... names) {
  return detail::part([=](detail::FunctionEntry& entry) { (entry.results.add(names), ...); });
}

/// Makes the first parameter, a double, the index of the input record instead of an argument of the query's.
inline auto takes_index() {
  return detail::part([](detail::FunctionEntry& entry) { entry.descriptor.takes_index = 1; });
}

/// Another name for the function.
inline auto alias(const char* name) {
  return detail::part([=](detail::FunctionEntry& entry) { entry.aliases.add(name); });
}

/// The width of a STRING result. Without it, that is 32 more than the width of all STRING arguments together.
inline auto result_width(std::int64_t bytes) {
  return detail::part([=](detail::FunctionEntry& entry) { entry.length = bytes; });
}

/// Makes a STRING result just as wide as all STRING arguments together.
inline auto keeps_width() { return result_width(RQL_LENGTH_OF_ARGUMENTS); }

/// Lets a query set the width of a scalar's STRING result, as in f(x : 8). A recurrence or an operator then needs a
/// number of records in that place.
inline auto takes_width() {
  return detail::part([](detail::FunctionEntry& entry) { entry.descriptor.takes_width = 1; });
}

/// Makes an argument of this type a compile error instead of promoting it. `advice` says what to write instead.
inline auto refuse(Type type, const char* advice = nullptr) {
  return detail::part([=](detail::FunctionEntry& entry) {
    entry.refusals.add(new RqlRefusal{sizeof(RqlRefusal), static_cast<RqlType>(type), advice});
  });
}

} // namespace rql

#define RQL_DETAIL_FUNCTION(Form, name, ...)                                                                           \
  RQL_DETAIL_CONTRIBUTE([](::rql::detail::Library& rql_library) {                                                      \
    ::rql::detail::describe_function<::rql::detail::Form>(rql_library, name, __VA_ARGS__);                             \
  })

#define RQL_FUNCTION(name, ...) RQL_DETAIL_FUNCTION(ScalarForm, #name, __VA_ARGS__)
