// Finding the column that gives each row's time.
#pragma once

#include "layout.hpp"
#include "sample.hpp"
#include "times.hpp"

namespace rql::csv {

/// Whether a cell is a date or a time of day, in either order of day and month.
bool is_calendar_time(std::string_view cell);

/// The column that the option `time` names, by its label or its number from 1. Throws SourceError.
std::size_t stated_time_column(const Layout& layout, const std::string& name);

/// How the times in a column are written.
TimeColumn describe_time_column(const Layout& layout, std::size_t index, std::span<const Row> data,
                                const Settings& settings);

/// The first column that rises, and that holds dates or has a label such as "time".
std::optional<TimeColumn> likely_time_column(const Layout& layout, std::span<const Row> data, const Settings& settings);

/// The options that make a column place the rows, as in "time = 'ms', time_unit = 'ms'".
std::string time_options(const Layout& layout, const TimeColumn& column, double unit);

std::optional<Instant> parse_time(std::string_view cell, const Layout& layout);

} // namespace rql::csv
