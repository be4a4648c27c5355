// What the three forms that are written as classes share: how an object is made, and how overloads are listed.
#pragma once

#include <rql/settings.hpp>

namespace rql {
namespace detail {

template <class... Class>
struct Classes {};

/// What the second argument of a macro stands for: one class, or a template's class for each type of number.
template <class Class>
Classes<Class> classes() {
  return {};
}
template <template <class> class Class>
Classes<Class<std::uint8_t>, Class<std::int32_t>, Class<std::uint32_t>, Class<Rational>, Class<float>, Class<double>>
classes() {
  return {};
}

/// The author's object for one call.
template <class Class>
class Object {
  static_assert(std::is_copy_constructible_v<Class>,
                "each thread works on a copy of the object, so it must be copyable");

public:
  explicit Object(Settings settings) : object_(make(settings)) {}

  /// As it was constructed. The compiler asks no more of it.
  const Class& constructed() const { return object_; }

  /// For a run. The first use calls its `start()` or `start(slots)`, if it has one.
  Class& started(const RqlBatch& batch) {
    if (std::exchange(has_started_, true)) return object_;
    if constexpr (requires { object_.start(batch.slots); }) {
      object_.start(batch.slots);
    } else if constexpr (requires { object_.start(); }) {
      object_.start();
    }
    return object_;
  }

private:
  static Class make(Settings settings) {
    if constexpr (std::is_constructible_v<Class, Settings>) {
      return Class(settings);
    } else {
      static_assert(std::is_default_constructible_v<Class>, "the class is made from an rql::Settings, or from nothing");
      return Class();
    }
  }

  Class object_;
  bool has_started_ = false;
};

/// A form whose overloads are classes. `Instance<Class>` is made from the settings and the call, and has the `Types`
/// of the overload.
template <RqlForm which, template <class> class Instance>
struct ClassForm {
  static constexpr RqlForm form = which;

  template <class... Class>
  static void add(FunctionEntry& entry, Classes<Class...>) {
    (entry.overloads.add(overload<Instance<Class>>(entry.descriptor)), ...);
  }

private:
  template <class Made>
  static RqlOverload* overload(const RqlFunction& function) {
    RqlOverload described = Made::Types::described();
    if (which == RQL_FORM_AGGREGATE) described.handles_nulls = 1;
    return with_life_cycle(described, function, [](Settings settings, RqlCall& call) { return Made(settings, call); });
  }
};

/// Unlike a scalar's lambda, a member may change its object.
template <class Result, class Class, class... Parameter>
Signature<std::decay_t<Result>, std::decay_t<Parameter>...> signature_of_member(Result (Class::*)(Parameter...));
template <class Member>
auto signature_of_member(Member member) -> decltype(signature_of(member));

/// The remainder of a division that rounds down.
constexpr std::int64_t floor_remainder(std::int64_t a, std::int64_t b) { return (a % b + b) % b; }

} // namespace detail

/// More overloads of an aggregate or a recurrence: classes whose arguments have other types, but the same number.
template <class... Class>
detail::Classes<Class...> overloads() {
  return {};
}

} // namespace rql

/// Its callers add an empty part, so that there is always one after the class.
#define RQL_DETAIL_CLASS(Form, name, Class, ...)                                                                       \
  RQL_DETAIL_FUNCTION(Form, name, ::rql::detail::classes<Class>(), __VA_ARGS__)
