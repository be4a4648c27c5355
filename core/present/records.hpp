// Records as text: a table, CSV or JSON Lines.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <rql/fraction.hpp>

#include "core/value/records.hpp"

namespace rql::present {

enum class RecordFormat { table, csv, jsonl };

/// The names that --format takes, in the order of RecordFormat.
const std::vector<std::string>& record_format_names();
/// The name must be one of those.
RecordFormat record_format(std::string_view name);

/// What a column is called: "x", or "x[2]" for an element of an array.
std::string slot_name(const value::Field& field, std::int64_t element);

struct RecordStyle {
  RecordFormat format = RecordFormat::table;
  /// Shows a RATIONAL as n/d in a table or CSV, as JSON Lines always does.
  bool exact = false;
};

/// Gives each record a time: its number, plus `origin`, times the interval.
struct TimeColumn {
  Fraction interval;
  std::int64_t origin = 0;

  double at(std::int64_t number) const {
    return static_cast<double>(number + origin) * static_cast<double>(interval.numerator()) /
           static_cast<double>(interval.denominator());
  }
};

class RecordPrinter {
public:
  RecordPrinter(std::string_view stream, const value::Schema& schema, RecordStyle style,
                std::optional<TimeColumn> time = {});

  /// Sizes a table's columns for these records, and for indexes up to `last_index`. Optional; call it before `header`.
  void fit(const value::Records& sample, std::int64_t last_index);

  /// The line of column names; empty for JSON Lines.
  std::string header() const;

  /// Appends a line for each record. Several threads may call it at once, each with its own `out`.
  void append(std::string& out, const value::Records& records) const;

private:
  struct Column {
    std::string name;
    Shape shape;
    /// What precedes the value on its line.
    std::string lead;
    std::size_t width = 0;
  };

  template <RecordFormat Format>
  void append_as(std::string& out, const value::Records& records) const;

  RecordStyle style_;
  std::optional<TimeColumn> time_;
  Column time_column_;
  std::vector<Column> columns_;
  std::string opening_;
  std::string closing_;
  std::size_t index_width_ = 0;
  std::size_t record_bytes_ = 0;
  std::size_t longest_line_ = 0;
};

} // namespace rql::present
