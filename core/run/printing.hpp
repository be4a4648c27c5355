// The sink that prints records as text.
#pragma once

#include <cstdio>

#include "core/present/records.hpp"
#include "core/run/computation.hpp"
#include "core/run/export.hpp"

namespace rql::run {

/// Where printed text goes: for the programs, standard output.
class TextDestination {
public:
  virtual ~TextDestination() = default;

  virtual void write(std::string_view text) = 0;
  /// Comes after the last text. Gives the number of lines that it has had to drop.
  virtual std::int64_t finish() { return 0; }
  /// Whether nobody reads it any more. Any thread may ask.
  virtual bool is_closed() const = 0;
};

/// JSON Lines, and any live run, show several streams in time order. Otherwise each has a table to itself, and the
/// later ones wait in temporary files.
class PrintSink final : public Sink {
public:
  /// Throws Error if a stream does not exist.
  PrintSink(const plan::Plan& plan, const std::vector<std::string>& streams, const present::RecordStyle& style,
            bool is_live, TextDestination& destination);

  /// Adds the time column, and leaves out records, as asked. It comes before the run starts.
  void shape(const plan::Plan& plan, const pipeline::Deployment& deployment, const Shaping& shaping,
             const Report& report);

  std::vector<Subscription> subscriptions() const override;
  void open(const Computation& computation) override;
  bool needs_order() const override { return is_active(); }
  void prepare(const Results& results, std::any& draft) override;
  void take(const Results& results, std::any& draft) override;
  void commit(Summary& summary) override;

private:
  /// The lines of some results, for each table.
  using Text = std::vector<std::string>;

  struct Stream {
    const Target* target;
    present::RecordPrinter printer;
    /// What starts each line, where streams are mixed and the format does not name them.
    std::string label = {};
  };

  bool is_active() const { return !streams_.empty() && !destination_.is_closed(); }
  /// Sizes the columns for the first results and prints the headers. Later calls do nothing.
  void start(const Results* results);
  /// The stretches of a stream's results that are to be printed, with the indices that are shown.
  std::vector<value::Records> shown(std::size_t stream, const Results& results) const;
  void format_in_time_order(const Results& results, std::string& text) const;
  void print(const Text& text);

  std::vector<plan::NodeId> nodes_;
  /// One for each, or none.
  std::vector<std::unique_ptr<Condition>> conditions_;
  present::RecordStyle style_;
  bool shows_time_ = false;
  TextDestination& destination_;
  const Extent* extent_ = nullptr;
  bool mixed_;
  bool started_ = false;
  std::vector<Stream> streams_;
  std::vector<std::unique_ptr<std::FILE, int (*)(std::FILE*)>> waiting_;
};

} // namespace rql::run
