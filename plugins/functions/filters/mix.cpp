// mix(a, 'file'): a matrix times the slots of each record.
#include "../common/matrix.hpp"
#include "coefficients.hpp"

namespace {

class Mix : public MatrixProduct {
public:
  explicit Mix(rql::Settings settings) {
    settings.is_text(0) ? read_file(settings) : read_list(settings);
    set_shape(settings, 1, std::ssize(rows_));
  }

private:
  void read_list(rql::Settings settings) {
    const std::span<const double> weights = settings.list(0);
    if (std::ssize(weights) % settings.width() != 0)
      settings.refuse(0, rql::format("the list has {} numbers, but the stream has {} slots\n"
                                     "write a row for each new slot, with a weight for each old one",
                                     weights.size(), settings.width()));
    settings.will_hold(weights.size_bytes());
    for (auto row = weights.begin(); row != weights.end(); row += settings.width())
      rows_.push_back({0, {row, row + settings.width()}});
  }

  void read_file(rql::Settings settings) {
    for (CoefficientLine& line : read_coefficients(settings)) {
      if (std::ssize(line.values) != settings.width())
        refuse_line(settings, line.number,
                    rql::format("has {} numbers, but the stream has {} slots\n"
                                "write a line for each new slot, with a weight for each old one",
                                line.values.size(), settings.width()));
      settings.will_hold(line.values.size() * sizeof(double));
      rows_.push_back({0, std::move(line.values)});
    }
  }
};

} // namespace

RQL_OPERATOR(mix, Mix, rql::arguments("a, matrix"),
             rql::summary("A matrix, with a row for each new slot, times the slots."))
