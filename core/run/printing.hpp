// The records that a run shows on standard output.
#pragma once

#include <cstdio>

#include "core/run/extent.hpp"
#include "core/run/interrupts.hpp"

namespace rql::run {

/// JSON Lines, and any live run, show several streams in time order. Otherwise each has a table to itself, and the
/// later ones wait in temporary files.
class Printing {
public:
  /// The lines of some results, for each table.
  using Text = std::vector<std::string>;

  Printing(const plan::Plan& plan, const std::vector<Target>& targets, const Options& options, Interrupts& interrupts);

  bool is_active() const { return !streams_.empty() && !interrupts_.output_closed(); }

  /// Sizes the columns for the first results and prints the headers. Later calls do nothing.
  void start(const Results* results, const Extent& extent);
  /// Any thread may do this, once printing has started.
  void format(const Results& results, Text& text) const;
  /// Takes the text in time order.
  void print(const Text& text);
  void finish();

private:
  struct Stream {
    const Target* target;
    present::RecordPrinter printer;
    /// What starts each line, where streams are mixed and the format does not name them.
    std::string label = {};
  };

  void format_in_time_order(const Results& results, std::string& text) const;

  Interrupts& interrupts_;
  present::RecordFormat format_;
  bool mixed_;
  bool started_ = false;
  std::vector<Stream> streams_;
  std::vector<std::unique_ptr<std::FILE, int (*)(std::FILE*)>> waiting_;
};

} // namespace rql::run
