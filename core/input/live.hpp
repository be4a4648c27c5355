// The base of live sources, which turn the bytes of a Feed into records. Reading never waits: the run does that, where
// a signal can interrupt it.
//
// The marks in a feed divide its bytes into passages. Each is decoded by itself, as a file would be.
#pragma once

#include <algorithm>
#include <exception>
#include <functional>

#include "core/input/feed.hpp"
#include "core/input/record_queue.hpp"
#include "core/input/sources.hpp"

namespace rql::input {

/// What a run wants of a live source.
struct LivePolicy {
  /// What follows when a writer leaves. Under `wrap`, records are NULL until another comes.
  AtEnd after_writer = AtEnd::stop;
  /// Whether a FIFO that has never had a writer is waited for, rather than treated as one whose writer has left.
  bool awaits_first_writer = false;
  /// Whether a port that is unplugged is waited for, rather than treated as a writer that has left.
  bool awaits_replug = false;
  /// Whether it is a DEVICE whose records have deadlines. It outlasts read errors, and an end before its first byte.
  bool has_deadlines = false;
  /// Is given Feed::header whenever that changes, or "" if the source starts without one.
  std::function<void(const std::string&)> on_header = {};

  /// Whether a record that is missing becomes NULL when it is due, so that a gap needs no filling afterwards.
  bool follows_clock() const { return has_deadlines || after_writer == AtEnd::wrap; }
};

/// How late a record may be from buffers and busy processors alone.
constexpr std::chrono::duration<double> usual_delay{1.5};

/// For how many seconds a source may send nothing before that is more than a delay on the way.
inline double usual_silence(const Fraction& interval) {
  return std::clamp(2 * interval.to_double(), usual_delay.count(), 1e9);
}

class Live : public SequentialSource {
public:
  Live(File file, const Reading& reading, Framing framing);

  /// Starts reading, unless `earlier`, a feed of the same path, can go on. A source that is read without this call
  /// does as its Reading says.
  void connect(LivePolicy policy, std::shared_ptr<Feed> earlier = nullptr);
  Feed& feed();

  AtEnd at_end() const { return reading_.at_end; }
  /// Whether anything has come, if only a writer that has left again.
  bool has_news();

  Live* live() final { return this; }
  void check_end() final;

  /// The records below this index are overdue, so each is NULL unless it has come when it is read.
  void give_up_before(std::int64_t index) { overdue_ = index; }
  /// Makes the source end after what has arrived so far.
  void cut();
  bool is_cut() const { return is_cut_; }
  /// Gives up the feed, with the records from this index on and all that has not become a record, for a later run.
  /// Null if the source has come to its own end.
  std::shared_ptr<Feed> hand_over(std::int64_t first_unused);

  /// In order: the first record, unless the source is joined and has no dates, and each at which the sender's clock
  /// started again or its silence ended.
  const std::vector<Restart>& restarts() const { return restarts_; }

  /// Is given the time of index 0 when the first row shows it, and again whenever the sender's clock starts anew.
  /// The call comes before that row is handed out, and may throw Error.
  std::function<void(const Time&)> on_start;

  /// Whether its records are paired with those of other sources. A port whose clock starts again then stays in step
  /// with them, by a gap as long as its silence.
  bool is_joined = false;

  /// A fault in the data only makes the source fall short, so that the records before it are not lost. This throws it.
  void raise_fault() const;
  /// About how many records have arrived beyond those that were reached.
  double backlog();

protected:
  /// As `fetch`, but it ends with the passage. If it throws, the batch must hold good records only.
  virtual Flow decode(std::size_t most, Batch& batch) = 0;
  /// Forgets the passage that has ended, and gives the bytes of it that have not become records.
  virtual std::string end_passage(bool /*is_same_sender*/) { return ""; }
  /// Reports what the source's end has left unfinished, and says whether there was anything.
  virtual bool report_unfinished(std::int64_t /*bytes*/) const { return false; }
  /// About how many records the decoder holds, and how many it makes of a byte.
  virtual double records_held() const { return 0; }
  virtual double records_per_byte() const = 0;

  /// Whether the records are placed by times that the sender gives them.
  virtual bool has_times() const { return false; }

  /// As Feed::read(), but at a pause it gives nothing. So a decoder first hands out the records that came before it.
  std::optional<std::size_t> read(std::span<char> buffer);
  /// After `read` has given 0: whether the source ends here as a file does.
  bool ends_as_file();

  /// Tells the user of a silence, and adds the NULL records that stand for it unless it `is_filled` already.
  void keep_gap(double seconds, bool is_filled);
  /// The computer's time, less so many intervals.
  std::chrono::system_clock::time_point records_ago(std::int64_t records) const;
  /// Reports a bad value that lies in or before the next record.
  void add_bad_value(const Diagnostic& fault);
  void tell(Severity severity, std::string message) const;

  const std::string& path() const { return reading_.declaration.path; }
  std::int64_t bytes_read() const { return bytes_read_; }

  const Reading& reading_;
  LivePolicy policy_;
  std::vector<Restart> restarts_;
  /// The NULL records that come before anything more is decoded.
  std::int64_t nulls_due_ = 0;
  /// How long the source has paused since its last record.
  double paused_seconds_ = 0;

private:
  Flow fetch(std::size_t most, Batch& batch) final;
  Flow advance(std::size_t most, Batch& batch);
  void reuse_leftover(std::size_t most, Batch& batch);
  void note_arrival(std::int64_t records);
  Flow pass(const Mark& mark);
  std::int64_t replace_dropped_values(std::int64_t values);
  Flow run_dry(std::size_t most);
  /// Whether a writer's leaving ends the data.
  bool is_exhausted() const;
  Flow end_data();

  /// Until the feed has it.
  std::optional<File> file_;
  Framing framing_;
  std::shared_ptr<Feed> feed_;
  std::int64_t bytes_read_ = 0;
  std::int64_t bad_values_ = 0;
  std::int64_t overdue_ = 0;
  std::int64_t unfinished_bytes_ = 0;
  /// Whether only NULL records are left.
  bool is_spent_ = false;
  bool is_cut_ = false;
  /// When the last pause ended.
  std::chrono::system_clock::time_point resumed_at_;
  /// How many records of Feed::leftover have been handed out again.
  std::size_t reused_ = 0;
  std::exception_ptr fault_;
};

} // namespace rql::input
