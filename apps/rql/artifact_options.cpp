#include "apps/rql/artifact_options.hpp"

#include <fmt/core.h>

#include "apps/common/stop_signals.hpp"
#include "apps/rql/seconds.hpp"
#include "core/base/limits.hpp"

namespace rql::cli {

void ArtifactOptions::add_to(Command command) {
  const auto count = [&](const char* name, std::optional<std::int64_t>& target, const char* help) {
    return command.option(name, target, help).value_name("N").between(0, limits::records - 1);
  };
  command.option("stream", stream_, "A stored stream, as in result, out/result or the archive result.old0")
      .value_name("STREAM")
      .required();
  command.option("--storage", directory_, "The directory that holds it").value_name("DIR");
  command.option("--data", data_, "Read this data file, such as a dump, with the stream's schema").value_name("FILE");
  command.option("--from", from_, "Start at this index, or at a time such as 2.5s or 2024-03-01T09:00")
      .value_name("WHERE");
  command.option("--to", to_, "Stop before this index or time").value_name("WHERE");
  const Option first = count("--first", first_, "Only the first N records");
  count("--last", last_, "Only the last N records").excludes(first);
  command.option("--interval", interval_, "The time between records, as in 1/360, if the files do not tell")
      .value_name("T");
  count("--origin", origin_, "The index of the first record stored, if the files do not tell");
}

storage::Address ArtifactOptions::address() const { return {storage::joined(directory_, stream_), data_}; }

std::optional<Fraction> ArtifactOptions::interval(const storage::Artifact& artifact) const {
  if (!interval_) return artifact.timing() ? std::optional(artifact.timing()->interval) : std::nullopt;
  const std::optional<Fraction> given = parse_seconds(*interval_);
  if (!given || *given == 0 || !given->is_small())
    throw Error(Fault::usage, fmt::format("--interval: '{}' is not an interval", abridged(*interval_)), {},
                {"write it as in DECLARE, such as 1/360 or 0.01"});
  return given;
}

std::int64_t ArtifactOptions::origin(const storage::Artifact& artifact) const {
  return origin_.value_or(artifact.timing().value_or(storage::Timing{}).first);
}

Clock ArtifactOptions::clock(const storage::Artifact& artifact) const {
  Clock clock = artifact.clock();
  if (!clock) return clock;
  // The dates stay with their records, however those are numbered.
  clock.interval = *interval(artifact);
  for (ClockStretch& stretch : clock.stretches) stretch.index += origin(artifact) - artifact.timing()->first;
  return clock;
}

host::StreamFacts ArtifactOptions::facts(storage::Artifact& artifact, storage::Positions range, const Clock& clock,
                                         bool needs_interval) const {
  if (needs_interval && !interval(artifact))
    throw Error(Fault::run, fmt::format("the files of '{}' do not tell its interval", artifact.stream()), {},
                {"give it, as in --interval 1/360"});
  return {artifact.stream(),
          artifact.shown_schema(),
          interval(artifact).value_or(0),
          artifact.label() ? artifact.label()->axis : std::nullopt,
          &clock,
          origin(artifact) + artifact.index_at(range.begin),
          origin(artifact) + artifact.index_at(range.end),
          artifact.is_sparse()};
}

void ArtifactOptions::write(storage::Artifact& artifact, run::Output& output) const {
  run::Control control;
  const StopSignals signals(control);
  output.open();
  run::replay(artifact, range(artifact), origin(artifact), output, [&] {
    if (control.is_stopped()) throw Error(Fault::run, "the export was interrupted, so it wrote nothing");
  });
  output.finish();
  output.commit();
}

std::int64_t ArtifactOptions::index_at(const char* option, const Time& date, const storage::Artifact& artifact) const {
  const Clock dates = clock(artifact);
  if (!dates)
    throw Error(Fault::run, fmt::format("{}: the records of '{}' have no clock times", option, artifact.stream()), {},
                {"give a time from its start, as in 2.5s or 10min"});
  if (const std::optional<std::int64_t> index = first_index_from(dates, date)) return *index;
  throw Error(Fault::run, fmt::format("{}: the clock times of '{}' are in no known zone", option, artifact.stream()),
              {}, {"leave out the Z or the offset; the stream starts at " + time_text(dates.at(origin(artifact)))});
}

std::int64_t ArtifactOptions::position_of(const char* option, const std::string& text,
                                          const storage::Artifact& artifact) const {
  const auto position = [&](Fraction::Term index) {
    return static_cast<std::int64_t>(
        std::clamp<Fraction::Term>(index - origin(artifact), -limits::records, limits::records));
  };
  if (const std::optional<Time> date = parse_date(text)) return position(index_at(option, *date, artifact));
  const std::optional<Fraction> value = parse_seconds(text);
  const bool numbered = text.find_first_not_of("0123456789") == std::string::npos;
  if (!value || (!numbered && text.find_first_not_of("0123456789./") == std::string::npos))
    throw Error(
        Fault::usage, fmt::format("{}: '{}' is neither an index nor a time", option, abridged(text)), {},
        {"a time has a unit, as in 250ms, 2.5s, 10min or 1h", "a clock time has its date, as in 2024-03-01T09:00"});
  const std::optional<Fraction> step = interval(artifact);
  if (!numbered && !step)
    throw Error(Fault::run, fmt::format("{}: the files of '{}' do not tell its interval", option, artifact.stream()),
                {}, {"give it, as in --interval 1/360, or count in records"});
  return position(numbered ? value->floor() : (*value / *step).ceil());
}

storage::Positions ArtifactOptions::open_range(storage::Artifact& artifact) const {
  const std::int64_t from = from_ ? position_of("--from", *from_, artifact) : -limits::records;
  const std::int64_t to = to_ ? position_of("--to", *to_, artifact) : limits::records;
  if (to < from) throw Error(Fault::usage, fmt::format("--to {} lies before --from {}", *to_, *from_));
  const storage::Positions stored = artifact.positions();
  storage::Positions range{std::max(stored.begin, artifact.position_of(from)), to_ ? artifact.position_of(to) : to};
  if (first_) range.end = range.begin + std::min(*first_, range.size());
  if (last_) range.begin = std::max(range.begin, std::min(stored.end, range.end) - *last_);
  return range;
}

storage::Positions ArtifactOptions::range(storage::Artifact& artifact) const {
  const storage::Positions range = open_range(artifact);
  return {range.begin, std::min(range.end, artifact.positions().end)};
}

void protect_files(const storage::Artifact& artifact, const std::string& path, std::string_view what) {
  if (!storage::status_of(path)) return;
  for (const std::string& file : artifact.files())
    if (storage::is_same_place(file, path))
      throw Error(Fault::run, fmt::format("{} would replace '{}', a file of the stream", what, path));
}

} // namespace rql::cli
