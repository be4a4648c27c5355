// is_peak(x : w): 1 if x is above every value in the w records before, and below none in the w after.
//
// A candidate is compared with what follows it. The first greater value rules it out, and all those between too, so
// that value is the next candidate. Only one that outlasts w records is compared with those before it, and the w after
// it are no peaks either way. So each record is looked at about twice, however wide the window.
#include <algorithm>
#include <cmath>

#include <rql/operator.hpp>

namespace {

class Peaks {
public:
  explicit Peaks(rql::Settings settings) : width_(settings.width()) {
    if (width_ < 1) settings.refuse("the width must be at least one record");
  }

  rql::Operation operation() const {
    return {.oldest = -width_, .newest = width_, .edges = rql::Edges::cut, .sees_nulls = true};
  }

  void records(rql::Excerpts in, std::span<double> out, std::span<std::uint8_t> valid) const {
    const rql::Excerpt x = in.whole();
    std::ranges::fill(out, 0.0);
    if (x.valid() == nullptr) return mark(x, out, [](std::int64_t) { return true; });
    std::copy_n(x.valid() + x.phase(), out.size(), valid.begin());
    mark(x, out, [marks = x.valid()](std::int64_t i) { return marks[i] != 0; });
  }

private:
  /// A NaN compares false with everything, so as a neighbour it is passed over as a NULL is.
  void mark(rql::Excerpt x, std::span<double> out, auto exists) const {
    const std::int64_t size = std::ssize(x);
    for (std::int64_t i = x.phase(), next = 0; i < x.phase() + std::ssize(out); i = next) {
      next = i + 1;
      if (!exists(i) || std::isnan(x[i])) continue;
      const std::int64_t end = std::min(i + width_ + 1, size);
      while (next < end && !(x[next] > x[i] && exists(next))) ++next;
      // A record at either end of the excerpt is at that end of the input.
      if (next < end || i == 0 || i == size - 1) continue;
      const std::int64_t first = std::max<std::int64_t>(i - width_, 0);
      std::int64_t earlier = i - 1;
      while (earlier >= first && !(x[earlier] >= x[i] && exists(earlier))) --earlier;
      if (earlier < first) out[i - x.phase()] = 1;
    }
  }

  std::int64_t width_;
};

} // namespace

RQL_OPERATOR(is_peak, Peaks, rql::takes_width(), rql::arguments("x : w"),
             rql::summary("1 if x is above every value in the w before and below none in the w after, otherwise 0."))
