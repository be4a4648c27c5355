// The forms in which xqry prints the records of a stream that it follows.
#pragma once

#include <functional>
#include <string>

#include "apps/server/ipc/stream_info.hpp"
#include "core/value/row.hpp"

namespace rql::xqry {

/// The text for one stream: what comes before its records, and what each gives.
struct Printer {
  std::string opening;
  std::function<std::string(const value::Row&)> record;
};

Printer raw_printer(bool hide_null_records);
/// These two stamp each record with the time at which it is printed.
Printer graphite_printer(const ipc::StreamInfo& stream);
Printer influxdb_printer(const ipc::StreamInfo& stream);

struct PlotFrame {
  std::int64_t width = 0;
  std::int64_t bottom = 0;
  std::int64_t top = 0;
  bool right_to_left = false;

  /// Reads "X,Y" or "X,YMIN,YMAX". Throws Error(Fault::usage).
  static PlotFrame parse(std::string_view text);
};

Printer gnuplot_printer(const ipc::StreamInfo& stream, const PlotFrame& frame);

} // namespace rql::xqry
