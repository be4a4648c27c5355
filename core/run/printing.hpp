// The sink that prints records as text.
#pragma once

#include <deque>

#include "core/run/computation.hpp"
#include "core/run/output.hpp"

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

struct PrintStyle {
  /// The name of a bundled writer: one of these.
  static inline const std::vector<std::string> formats{"table", "csv", "jsonl"};
  std::string format = "table";
  /// Shows a RATIONAL as n/d, as JSON Lines always does.
  bool exact = false;

  /// The shaping, with this style's options for the writer in place of an export's.
  Shaping applied_to(Shaping shaping) const;
};

/// JSON Lines, and any live run, show several streams in time order. Otherwise each has a table to itself, and the
/// later ones wait in temporary files.
class PrintSink final : public Sink {
public:
  /// Throws Error if a stream does not exist, or if the condition does not suit it.
  PrintSink(const plan::Plan& plan, const pipeline::Deployment& deployment, const std::vector<std::string>& streams,
            const PrintStyle& style, const Shaping& shaping, bool is_live, TextDestination& destination,
            const Report& report);

  std::vector<Subscription> subscriptions() const override { return subscriptions_; }
  std::string_view activity() const override { return "print"; }
  void open(const Computation& computation) override;
  bool needs_order() const override { return is_active(); }
  void prepare(const Results& results, std::any& draft) override;
  void take(const Results& results, std::any& draft) override;
  void commit(Summary& summary) override;

private:
  struct Drafts {
    std::vector<Output::Draft> by_stream;
    /// Where streams are mixed, all their lines.
    std::string mixed;
  };

  bool is_active() const { return !outputs_.empty() && !destination_.is_closed(); }
  /// Has the writers size their columns for the first results, and prints the headers. Later calls do nothing.
  void start(const Results* results);
  void mix_in_time_order(Drafts& drafts) const;
  void print(std::size_t stream, std::string_view text);

  std::string format_;
  TextDestination& destination_;
  const Extent* extent_ = nullptr;
  bool mixed_ = false;

  // These are by stream.

  std::vector<Subscription> subscriptions_;
  std::vector<const Target*> targets_;
  std::deque<Output> outputs_;
  /// What starts each line, where streams are mixed and the format does not name them.
  std::vector<std::string> labels_;
  /// From the second stream on, unless they are mixed.
  std::vector<storage::File> waiting_;
};

} // namespace rql::run
