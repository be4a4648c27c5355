// mix(a, 'file'): a matrix times the slots of each record.
#include "../common/matrix.hpp"
#include "coefficients.hpp"

namespace {

class Mix : public MatrixProduct {
public:
  explicit Mix(rql::Settings settings) {
    for (CoefficientLine& line : read_coefficients(settings)) {
      if (std::ssize(line.values) != settings.width())
        refuse_line(settings, line.number,
                    rql::format("has {} numbers, but the stream has {} slots\n"
                                "write a line for each new slot, with a weight for each old one",
                                line.values.size(), settings.width()));
      settings.will_hold(line.values.size() * sizeof(double));
      rows_.push_back({0, std::move(line.values)});
    }
    set_shape(settings, 1, std::ssize(rows_));
  }
};

} // namespace

RQL_OPERATOR(mix, Mix, rql::arguments("a, 'file'"),
             rql::summary("A matrix, with a line for each new slot, times the slots."))
