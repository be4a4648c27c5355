// Everything that a recurrence needs: a function that remembers earlier records.
//
//   struct Leak {
//     explicit Leak(rql::Settings settings) : keep(settings.number(0)) {}
//     double step(double x) { return level = keep * level + x; }
//     double keep, level = 0;
//   };
//   RQL_RECURRENCE(leak, Leak)
//
// `step` sees each row once and in order. It takes and gives what a scalar's lambda may, the batch form included.
#pragma once

#include <rql/detail/classes.hpp>

namespace rql::detail {

template <class Class>
class Recurrence {
  static_assert(requires { &Class::step; }, "a recurrence has one member function 'step', which is no template");

public:
  using Types = decltype(signature_of_member(&Class::step));

  Recurrence(Settings settings, RqlCall&) : object_(settings) {
    if (Types::described().handles_nulls == 0) settings.skips_nulls();
  }

  void run(RqlBatch& batch) {
    Class& object = object_.started(batch);
    Types::for_each_stretch(batch, [&](const auto&... columns) {
      std::conditional_t<is_small, Class, Class&> local = object;
      Types::apply([&](auto&&... x) -> decltype(auto) { return local.step(std::forward<decltype(x)>(x)...); },
                   columns...);
      if constexpr (is_small) object = local;
    });
  }

private:
  /// A small state is stepped in a copy, which the compiler can keep in registers because no result can overlap it.
  static constexpr bool is_small =
      std::is_trivially_copyable_v<Class> && std::is_copy_assignable_v<Class> && sizeof(Class) <= 256;

  Object<Class> object_;
};

using RecurrenceForm = ClassForm<RQL_FORM_RECURRENCE, Recurrence>;

} // namespace rql::detail

#define RQL_RECURRENCE(name, ...) RQL_DETAIL_CLASS(RecurrenceForm, #name, __VA_ARGS__, ::rql::overloads<>())
