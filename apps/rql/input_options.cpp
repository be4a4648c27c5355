#include "apps/rql/input_options.hpp"

#include <fmt/core.h>

#include "apps/rql/seconds.hpp"

namespace rql::cli {

void InputOptions::add_to(Command command) {
  command.option("--duration", duration_, "End after this stream time (10, 1/3, 20ms, 5min)").value_name("T");
  command.flag("--loop", loop_, "Start each file again at its end");
  command.option("--on-bad-value", on_bad_value_, "Stop at a bad value in a source (the default), or read it as NULL")
      .one_of({"stop", "null"});
}

run::Options InputOptions::to_run_options(bool is_paced) const {
  run::Options options{.on_bad_value = on_bad_value_ == "null" ? input::OnBadValue::count : input::OnBadValue::stop};
  if (loop_ && !duration_ && !is_paced)
    throw Error(Fault::usage, "with --loop the sources never end, so the run would not", {},
                {"add --duration, as in --duration 10min"});
  if (loop_) options.ending = run::Ending::limit;
  if (!duration_) return options;
  options.duration = parse_seconds(*duration_);
  if (!options.duration)
    throw Error(Fault::usage, fmt::format("--duration: '{}' is not a time", abridged(*duration_)), {},
                {"give seconds, as in 10, 0.5 or 1/3, or add a unit: us, ms, s, min, h or d"});
  return options;
}

} // namespace rql::cli
