#include "apps/rql/shaping_options.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace rql::cli {

void ShapingOptions::add_to(Command command) {
  command.flag("--time", time_, "Add a column with each record's time, in seconds");
  command.flag("--long", long_, "Give a row for each position along the axis, with a column for each channel");
  command.option("--where", where_, "Keep only the records that meet this condition, as in 'x > 3'")
      .value_name("CONDITION");
  command.option("--with", writer_options_, "An option of the writer, as in bits=24; may be repeated")
      .value_name("NAME=VALUE");
}

run::Shaping ShapingOptions::shaping(bool prints, bool exports) const {
  if (!exports && !writer_options_.empty())
    throw Error(Fault::usage, "--with gives options to a writer, and nothing is exported");
  if (!exports && !prints && (time_ || long_ || where_))
    throw Error(Fault::usage,
                fmt::format("{} acts on printed or exported records, and there are none", time_   ? "--time"
                                                                                          : long_ ? "--long"
                                                                                                  : "--where"));
  return {time_, where_ ? std::optional(SourceText{"--where", *where_}) : std::nullopt,
          parse_with(writer_options_, "NAME=VALUE, as in bits=24"), long_};
}

host::WrittenOptions parse_pairs(const std::vector<std::string>& pairs, std::string_view option,
                                 std::string_view form) {
  host::WrittenOptions options;
  for (const std::string& pair : pairs) {
    const std::size_t sign = pair.find('=');
    if (sign == 0 || sign == std::string::npos || sign + 1 == pair.size())
      throw Error(Fault::usage, fmt::format("{} takes {}, not '{}'", option, form, abridged(pair)));
    options.push_back({pair.substr(0, sign), pair.substr(sign + 1)});
  }
  return options;
}

host::WrittenOptions parse_with(const std::vector<std::string>& pairs, std::string_view form) {
  host::WrittenOptions options = parse_pairs(pairs, "--with", form);
  for (const host::WrittenOption& option : options)
    if (std::ranges::count(options, option.name, &host::WrittenOption::name) > 1)
      throw Error(Fault::usage, fmt::format("--with gives '{}' more than once", abridged(option.name)));
  return options;
}

} // namespace rql::cli
