// A lint for small devices: refuses a plan in which a computed stream runs faster than the deployment allows.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void check_rates(Plan plan) {
  const auto most = plan.option<Fraction>("max_hz");
  const bool is_fatal = plan.option<bool>("fatal");
  for (const Stream stream : plan.streams()) {
    const Fraction rate = 1 / stream.interval();
    if (stream.is(Kind::source) || rate <= most) continue;
    const std::string text = format("stream '{}' runs at {} Hz, over the budget of {} Hz", stream.name(),
                                    rate.to_double(), most.to_double());
    (is_fatal ? error(stream, "{}", text) : warning(stream, "{}", text))
        .help("slow its input down, as in FROM x - {}", 1 / most);
  }
}

} // namespace

RQL_PASS(.name = "rateBudget", .summary = "Refuses streams that run faster than a budget.",
         .needs = {property::intervals},
         .options = {option<Fraction>("max_hz", "the most records that a stream may give in a second", "1000"),
                     option<bool>("fatal", "whether a faster stream is an error, rather than a warning", "true")},
         .run = check_rates, .level = 3)
