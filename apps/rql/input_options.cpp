#include "apps/rql/input_options.hpp"

#include <fmt/core.h>

#include "apps/rql/seconds.hpp"

namespace rql::cli {

void InputOptions::add_to(Command command) {
  command.option("--duration", duration_, "End after this stream time (10, 1/3, 20ms, 5min); sources wrap")
      .value_name("T");
  command.option("--on-bad-value", on_bad_value_, "Stop at a bad value in a source (the default), or read it as NULL")
      .one_of({"stop", "null"});
}

run::Options InputOptions::to_run_options() const {
  run::Options options{.on_bad_value = on_bad_value_ == "null" ? input::OnBadValue::count : input::OnBadValue::stop};
  if (!duration_) return options;
  options.ending = run::Ending::limit;
  options.duration = parse_seconds(*duration_);
  if (!options.duration)
    throw Error(Fault::usage, fmt::format("--duration: '{}' is not a time", abridged(*duration_)), {},
                {"give seconds, as in 10, 0.5 or 1/3, or add a unit: us, ms, s, min or h"});
  return options;
}

} // namespace rql::cli
