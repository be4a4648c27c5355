// The bytes of a live source: a FIFO, a port, another device or standard input.
//
// A feed has a thread that does nothing but read, so the kernel's small buffer never fills, whatever the run is doing.
// What it reads waits in a bounded queue, with a mark wherever the bytes do not simply go on. When the queue is full,
// the writer of a FIFO is made to wait. A port cannot be, so its records are dropped, and a mark counts them.
//
// A feed knows nothing of runs, so it can pass from one plan to the next without being closed.
#pragma once

#include <chrono>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "core/base/clock.hpp"
#include "core/base/wake_up.hpp"
#include "core/input/batch.hpp"
#include "core/input/port.hpp"

namespace rql::input {

/// The pieces in which a feed gives out its bytes. It holds back one that is unfinished.
enum class Framing {
  records, ///< Of the declaration's size.
  lines,
  text, ///< Lines on a port, and otherwise any bytes.
};

/// A break in a feed's bytes.
struct Mark {
  enum Kind {
    writer_left, ///< `count` is the bytes of a record that it left unfinished.
    unplugged,
    replugged,
    silence,   ///< From the unplugging to the first bytes after it, in `seconds`.
    pause,     ///< The bytes that follow came at `time`, late by so many `seconds`. It does not end a passage.
    dropped,   ///< Because the queue was full. `count` is in the units of the framing: records, lines or values.
    long_line, ///< A port's line was longer than `count` bytes, and is left out.
    cut,       ///< The run that reads the feed ends here.
  };

  Kind kind;
  std::int64_t count = 0;
  double seconds = 0;
  std::chrono::system_clock::time_point time = {};
};

/// A record of a live source whose time does not follow from those before it.
struct Restart {
  std::int64_t index;
  /// By the computer's clock.
  std::chrono::system_clock::time_point time;
  /// What the sender says of that record, which counts before the computer's clock.
  std::optional<Time> date = {};
};

/// The records that a run has decoded but not used. The indices of their restarts count from the first of them.
struct Leftover {
  Batch records;
  std::vector<Restart> restarts = {};
};

/// A stated start holds for the first record of a feed, and not for the first that each run reads.
struct CarriedStart {
  std::string stated;
  Time of_next_record;
};

/// How many values some plain text holds.
std::int64_t count_values(std::string_view text);

class Feed {
public:
  /// Throws Error if the file is a port that cannot be set up, or that another run is reading.
  Feed(File file, host::Declaration declaration, Framing framing);
  Feed(const Feed&) = delete;
  ~Feed();

  // One thread at a time uses all that follows. Nothing waits.

  const std::string& path() const { return path_; }
  bool is_port() const { return is_port_; }
  /// Readable when there may be news. It is cleared when read() finds none.
  int descriptor() const { return news_.descriptor(); }

  /// The number of bytes, 0 at a mark, or nothing if the queue is empty.
  std::optional<std::size_t> read(std::span<char> buffer);
  /// The mark at which read() stands, if it does.
  std::optional<Mark> mark() const;
  void pass_mark();
  /// Has these bytes read again, before all others.
  void put_back(std::string bytes);
  /// Sets a mark of the kind `cut` after all that has arrived.
  void cut();

  struct Status {
    /// In the queue.
    std::size_t bytes = 0;
    /// Whether a writer has come, even if it has sent nothing.
    bool has_had_writer = false;
    /// Whether the queue is empty and nothing is there to add to it, and the reason if that is an error.
    bool is_dry = false;
    std::exception_ptr error = {};
    bool is_unplugged = false;
  };
  Status status();
  /// The first few bytes that came.
  std::string opening() const;

  /// Goes on under another declaration of its path. Gives false if that would need the file to be set up anew.
  bool redeclare(const host::Declaration& declaration, Framing framing);

  // A run leaves these for the next one that reads the feed.
  /// The lines that name the columns. They hold for a new sender too, unless it sends its own.
  std::string header;
  std::optional<Leftover> leftover;
  std::optional<CarriedStart> start;
  /// The seconds by which it has fallen behind the sources that it is joined to, as plans were replaced.
  Fraction slip = 0;

private:
  using Clock = std::chrono::steady_clock;

  /// Some bytes, or else a mark.
  struct Piece {
    std::string bytes;
    std::optional<Mark> mark = {};
  };

  void keep_reading();
  // These need the lock.
  void set_up(File file);
  void try_to_reopen();
  bool is_full() const;
  bool receive();
  void note_pause();
  void frame(std::string_view bytes);
  void frame_port_lines(std::string_view bytes);
  void enqueue(std::string_view bytes);
  void add_mark(Mark mark);
  void end_input();

  const std::string path_;
  const Framing framing_;
  const bool is_port_;
  /// Whether it is a device such as /dev/zero, whose bytes are made when they are asked for.
  const bool is_inexhaustible_;
  WakeUp news_;
  WakeUp wake_up_;

  /// Guards the rest.
  mutable std::mutex mutex_;
  host::Declaration declaration_;
  std::size_t record_bytes_;
  std::size_t longest_line_;
  /// Absent while a port is unplugged.
  std::optional<File> file_;
  std::optional<Port> port_;
  std::optional<PortName> port_name_;
  std::optional<Clock::time_point> unplugged_at_;
  /// When the last bytes came.
  Clock::time_point heard_at_;
  bool has_had_writer_ = false;
  bool is_at_end_ = false;
  std::exception_ptr error_;
  /// Whether a port may have been opened in the middle of the line that is coming.
  bool may_be_mid_line_ = false;
  /// Whether any bytes have come since it was opened.
  bool has_spoken_ = false;
  /// Whether the rest of a line that is too long is being passed over.
  bool is_in_long_line_ = false;
  std::string opening_;
  std::vector<char> room_;
  /// The start of a record or a line, which is queued once it is whole.
  std::string unfinished_;
  std::deque<Piece> queue_;
  /// How many bytes of the first piece have been read.
  std::size_t given_ = 0;
  std::size_t queued_bytes_ = 0;
  bool is_closing_ = false;
  std::thread thread_;
};

} // namespace rql::input
