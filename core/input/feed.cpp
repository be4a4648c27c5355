#include "core/input/feed.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <poll.h>
#include <unistd.h>

#include <fmt/core.h>
#include <rql/names.hpp>

#include "core/input/sources.hpp"

namespace rql::input {
namespace {

constexpr std::string_view line_ends = "\r\n";
constexpr std::size_t piece_bytes = std::size_t{64} << 10;
/// The queue of a port, which loses what does not fit, and that of a FIFO, whose writer only has to wait.
constexpr std::size_t most_port_bytes = std::size_t{64} << 20;
constexpr std::size_t most_fifo_bytes = std::size_t{4} << 20;

/// The bytes of a line follow each other closely, so a port that is silent this long is between two lines.
constexpr int pause_between_lines_ms = 100;
/// No event tells that a FIFO has a new writer or that a port is back, so the feed looks this often.
constexpr int retry_ms = 20;

bool is_line_end(char byte) { return byte == '\r' || byte == '\n'; }

/// A port's line that is longer is left out. That of a FIFO is passed on in pieces, for its reader to judge.
std::size_t longest_line(const value::Schema& schema) {
  constexpr std::size_t longest_number = 32;
  return (std::size_t{1} << 20) + value::record_bytes(schema) + longest_number * value::slot_count(schema);
}

/// Whether a line holds a name as a whole word.
bool mentions(const std::string& line, const std::string& name) {
  const auto is_letter_at = [&](std::size_t at) {
    return at < line.size() && std::isalpha(static_cast<unsigned char>(line[at])) != 0;
  };
  for (std::size_t at = 0; (at = line.find(name, at)) != std::string::npos; ++at)
    if (!is_letter_at(at - 1) && !is_letter_at(at + name.size())) return true;
  return false;
}

/// A port may be opened in the middle of a line, so its first line is left out, lest a part of a number be read as
/// a value. The line is kept if it is no record: the declaration says so, or the line names every field.
bool is_heading(const std::string& line, const host::Declaration& declaration) {
  const host::WrittenOption* const header = declaration.find("header");
  const host::WrittenOption* const skip = declaration.find("skip");
  return (header != nullptr && lower_case(header->text) == "true") || (skip != nullptr && skip->text != "0") ||
         std::ranges::all_of(declaration.schema, [lower = lower_case(line)](const value::Field& field) {
           return mentions(lower, lower_case(field.name));
         });
}

bool has_events(int descriptor) {
  pollfd request{descriptor, POLLIN, 0};
  return ::poll(&request, 1, 0) > 0;
}

} // namespace

std::int64_t count_values(std::string_view text) {
  constexpr std::string_view spaces = " \t\n\v\f\r";
  std::int64_t count = 0;
  for (std::size_t at = 0; (at = text.find_first_not_of(spaces, at)) != std::string_view::npos; ++count) {
    const bool is_quoted = text[at] == '"';
    at = text.find_first_of(is_quoted ? "\"\n" : spaces, at + 1);
    if (at != std::string_view::npos) ++at;
  }
  return count;
}

Feed::Feed(File file, host::Declaration declaration, Framing framing)
    : path_(file.path()), framing_(framing), is_port_(input::is_port(file)), is_inexhaustible_(is_memory_device(path_)),
      declaration_(std::move(declaration)), record_bytes_(value::record_bytes(declaration_.schema)),
      longest_line_(longest_line(declaration_.schema)), room_(piece_bytes) {
  set_up(std::move(file));
  try {
    thread_ = std::thread([this] { keep_reading(); });
  } catch (const std::system_error& error) {
    throw Error(Fault::run, fmt::format("cannot start a thread to read this source: {}", error.what()), {path_});
  }
}

Feed::~Feed() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  wake_up_.set();
  thread_.join();
}

void Feed::set_up(File file) {
  file_.emplace(std::move(file));
  if (!is_port_) return;
  port_.emplace(*file_, declaration_, framing_ != Framing::records);
  port_name_.emplace(*file_);
  is_at_end_ = has_spoken_ = is_in_long_line_ = false;
  may_be_mid_line_ = true;
}

void Feed::keep_reading() {
  // These signals must reach the run's thread, to interrupt a call in which it may be waiting.
  block_signals({SIGINT, SIGTERM, SIGHUP});
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    const bool is_lost = is_port_ && is_at_end_;
    const bool retries = is_lost || (is_at_end_ && (has_had_writer_ || error_));
    const bool listens = !retries && (is_port_ || !is_full());
    const bool times_pause = listens && may_be_mid_line_ && !has_spoken_;
    std::array<pollfd, 2> requests{
        {{wake_up_.descriptor(), POLLIN, 0}, {listens ? file_->descriptor() : -1, POLLIN, 0}}};
    lock.unlock();
    const int ready = ::poll(requests.data(), requests.size(),
                             retries       ? retry_ms
                             : times_pause ? pause_between_lines_ms
                                           : -1);
    if (requests[0].revents != 0) wake_up_.clear();
    lock.lock();
    if (times_pause && ready == 0 && !has_spoken_) may_be_mid_line_ = false;
    if (is_lost)
      try_to_reopen();
    else if (is_port_ || !is_full())
      receive();
  }
}

// The old descriptor is closed first, or the kernel would give the device another name when it comes back.
void Feed::try_to_reopen() {
  port_.reset();
  file_.reset();
  try {
    if (!port_name_->is_back()) return;
    set_up(File(path_));
    add_mark({Mark::replugged});
  } catch (const Error&) {
    // A device that has only just appeared may not have its permissions yet, so the next try starts afresh.
    port_.reset();
    file_.reset();
  }
}

bool Feed::is_full() const {
  return queued_bytes_ >= (is_port_ ? most_port_bytes : is_inexhaustible_ ? piece_bytes : most_fifo_bytes);
}

/// Reads once, and gives whether that brought any bytes.
bool Feed::receive() {
  if (is_port_ && is_at_end_) return false;
  std::optional<std::size_t> got = 0;
  try {
    got = file_->read_ready(std::as_writable_bytes(std::span(room_)));
    error_ = nullptr;
  } catch (const Error&) {
    if (!is_port_) error_ = std::current_exception();
  }
  if (got == 0U) {
    end_input();
    return false;
  }
  is_at_end_ = false;
  if (!got) return false;

  if (!std::exchange(has_had_writer_, true)) news_.set();
  if (!is_inexhaustible_) note_pause();
  has_spoken_ = true;
  if (const auto since = std::exchange(unplugged_at_, std::nullopt))
    add_mark({Mark::silence, 0, std::chrono::duration<double>(Clock::now() - *since).count()});
  opening_.append(room_.data(), std::min(*got, opening_bytes - opening_.size()));
  frame({room_.data(), *got});
  return true;
}

void Feed::note_pause() {
  // An adapter for USB holds bytes back for some milliseconds.
  constexpr double usual_delay = 0.02;
  const Clock::time_point now = Clock::now();
  const double interval = declaration_.interval.to_double();
  const double late = std::chrono::duration<double>(now - std::exchange(heard_at_, now)).count() - interval;
  if (has_spoken_ && late > interval / 2 + usual_delay && !is_full())
    add_mark({Mark::pause, 0, late, std::chrono::system_clock::now()});
}

void Feed::end_input() {
  const bool was_at_end = std::exchange(is_at_end_, true);
  if (error_) return news_.set();
  // A FIFO reads as ended before its first writer too, but poll() tells the two apart.
  const int descriptor = file_->descriptor();
  if (has_had_writer_ ? was_at_end : !is_port_ && ::isatty(descriptor) == 0 && !has_events(descriptor)) return;
  has_had_writer_ = true;
  const std::string rest = std::exchange(unfinished_, {});
  // A writer may end its last line by leaving, whereas a cable is pulled anywhere.
  if (!is_port_ && framing_ != Framing::records) enqueue(rest);
  if (is_port_ && port_name_->may_come_back()) {
    unplugged_at_ = unplugged_at_.value_or(Clock::now());
    add_mark({Mark::unplugged});
  } else {
    add_mark({Mark::writer_left, framing_ == Framing::records ? std::ssize(rest) : 0});
  }
}

void Feed::frame(std::string_view bytes) {
  if (is_port_ && framing_ != Framing::records) return frame_port_lines(bytes);
  unfinished_ += bytes;
  std::size_t whole = unfinished_.size();
  if (framing_ == Framing::records) whole -= whole % record_bytes_;
  if (framing_ == Framing::lines && whole <= longest_line_) whole = unfinished_.find_last_of(line_ends) + 1;
  enqueue(std::string_view(unfinished_).substr(0, whole));
  unfinished_.erase(0, whole);
}

// Empty lines are left out, since a port's default mode doubles the line ends that came before it was made raw.
void Feed::frame_port_lines(std::string_view bytes) {
  std::string lines;
  while (!bytes.empty()) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if(bytes, is_line_end) - bytes.begin());
    if (!is_in_long_line_) unfinished_ += bytes.substr(0, size);
    if (unfinished_.size() > longest_line_) {
      enqueue(std::exchange(lines, {}));
      add_mark({Mark::long_line, static_cast<std::int64_t>(longest_line_)});
      unfinished_.clear();
      is_in_long_line_ = true;
    }
    if (size == bytes.size()) break;
    bytes.remove_prefix(size + 1);
    const bool may_lack_start = std::exchange(may_be_mid_line_, false) && !is_heading(unfinished_, declaration_);
    if (!may_lack_start && !unfinished_.empty()) lines.append(unfinished_).push_back('\n');
    unfinished_.clear();
    is_in_long_line_ = false;
  }
  enqueue(lines);
}

void Feed::enqueue(std::string_view bytes) {
  if (bytes.empty()) return;
  if (is_port_ && is_full()) {
    if (!queue_.back().mark || queue_.back().mark->kind != Mark::dropped) add_mark({Mark::dropped});
    std::int64_t& count = queue_.back().mark->count;
    switch (framing_) {
    case Framing::records: count += static_cast<std::int64_t>(bytes.size() / record_bytes_); break;
    case Framing::lines: count += std::ranges::count(bytes, '\n'); break;
    case Framing::text: count += count_values(bytes);
    }
    return;
  }
  if (queue_.empty()) news_.set();
  if (queue_.empty() || queue_.back().mark || queue_.back().bytes.size() >= piece_bytes) queue_.emplace_back();
  queue_.back().bytes += bytes;
  queued_bytes_ += bytes.size();
}

void Feed::add_mark(Mark mark) {
  queue_.push_back({"", mark});
  news_.set();
}

std::optional<std::size_t> Feed::read(std::span<char> buffer) {
  const std::lock_guard lock(mutex_);
  // Whether a record has come by now must not depend on how soon the thread is woken.
  while (queue_.empty() && receive()) {
  }
  if (queue_.empty()) {
    news_.clear();
    return std::nullopt;
  }
  const bool was_full = is_full();
  const Piece& piece = queue_.front();
  const std::size_t size = piece.bytes.copy(buffer.data(), buffer.size(), given_);
  given_ += size;
  queued_bytes_ -= size;
  if (!piece.mark && given_ == piece.bytes.size()) {
    queue_.pop_front();
    given_ = 0;
  }
  if (was_full && !is_full()) wake_up_.set();
  return size;
}

std::optional<Mark> Feed::mark() const {
  const std::lock_guard lock(mutex_);
  return queue_.empty() ? std::nullopt : queue_.front().mark;
}

void Feed::pass_mark() {
  const std::lock_guard lock(mutex_);
  queue_.pop_front();
}

void Feed::put_back(std::string bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes.empty()) return;
  if (given_ > 0) queue_.front().bytes.erase(0, std::exchange(given_, 0));
  queued_bytes_ += bytes.size();
  queue_.push_front({std::move(bytes)});
}

void Feed::cut() {
  const std::lock_guard lock(mutex_);
  if (is_inexhaustible_) {
    queue_.clear();
    given_ = queued_bytes_ = 0;
    wake_up_.set();
  }
  // The kernel holds no more than this, and a writer that goes on must not keep the run from ending.
  constexpr int most_reads = 32;
  for (int reads = 0; !is_inexhaustible_ && reads < most_reads && receive();) ++reads;
  add_mark({Mark::cut});
}

Feed::Status Feed::status() {
  const std::lock_guard lock(mutex_);
  if (queue_.empty()) receive();
  return {queued_bytes_, has_had_writer_, queue_.empty() && is_at_end_, error_, unplugged_at_.has_value()};
}

std::string Feed::opening() const {
  const std::lock_guard lock(mutex_);
  return opening_;
}

bool Feed::redeclare(const host::Declaration& declaration, Framing framing) {
  const std::lock_guard lock(mutex_);
  const auto baud = [](const host::Declaration& declared) {
    const host::WrittenOption* const option = declared.find("baud");
    return option != nullptr ? option->text : "";
  };
  const auto same_layout = [&](const value::Field& a, const value::Field& b) {
    // The fields of a table may have been matched with its columns by their names.
    return a.shape == b.shape && a.count == b.count && (framing != Framing::lines || a.name == b.name);
  };
  if (framing != framing_ || baud(declaration) != baud(declaration_) ||
      (framing == Framing::records && value::record_bytes(declaration.schema) != record_bytes_))
    return false;
  if (!std::ranges::equal(declaration.schema, declaration_.schema, same_layout)) leftover.reset();
  declaration_ = declaration;
  longest_line_ = longest_line(declaration.schema);
  std::erase_if(queue_, [](const Piece& piece) { return piece.mark && piece.mark->kind == Mark::cut; });
  return true;
}

} // namespace rql::input
