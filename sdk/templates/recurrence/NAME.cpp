// @NAME@(x, keep): x plus a share of the last result.
#include <rql/recurrence.hpp>

namespace {

// The object is made when the plan is compiled, from the constants that follow x in the query. Then `step` sees each
// value once and in order. A NULL gives NULL, and leaves the object as it was.
struct State {
  explicit State(rql::Settings settings) : keep(settings.number(0)) {
    if (keep < 0 || keep > 1) settings.refuse(0, "the share to keep must be from 0 to 1");
  }

  double step(double x) { return level = keep * level + x; }

  double keep;
  double level = 0;
};

} // namespace

RQL_RECURRENCE(@NAME@, State, rql::arguments("x, keep"), rql::summary("A sum that leaks."))
