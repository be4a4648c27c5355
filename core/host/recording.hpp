// A file opened through a source reader.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/base/clock.hpp"
#include "core/base/diagnostic.hpp"
#include "core/host/readers.hpp"
#include "core/value/records.hpp"

namespace rql::host {

/// The declarations that suit a file, with names made from its own: one for each of its rates. Throws Error.
std::vector<Declaration> describe(const Reader& reader, const std::string& path, const WrittenOptions& with = {},
                                  const Report& on_remark = {});

/// Takes bytes that have come from a live source. Gives their number, 0 at the end, or nothing if more may come.
using Receive = std::function<std::optional<std::size_t>(std::span<std::byte>)>;

class Recording;

/// What a reader has to work with, besides the declaration.
struct Surroundings {
  /// A bad value goes here and reads as NULL, unless this throws. If it is empty, a bad value throws Error(Fault::run).
  Report on_bad_value = {};
  /// Takes warnings and notes. Those of a second reading of the file are dropped.
  Report on_remark = {};
  std::size_t threads = 1;
  /// For a reader that takes live bytes. If it is empty, the reader opens the path.
  Receive receive = {};
  /// Told of a record that follows a pause of unknown length, before it is read.
  std::function<void(std::int64_t record)> on_stretch = {};
  /// Options that the run gives the reader, besides those of the declaration.
  WrittenOptions options = {};
  /// Another reader of the same source, as in RqlRequest. It is needed only while this one opens.
  const Recording* earlier = nullptr;
};

/// When a source's records were taken. RqlHeader explains the members.
struct Timing {
  std::optional<Time> start = {};
  std::int64_t first_index = 0;
  std::vector<ClockStretch> stretches = {};
};

/// One thread uses it at a time. Threads that want different ranges each open their own.
class Recording {
public:
  /// Throws Error if the file cannot be read, or if its header contradicts the declaration.
  Recording(const Reader& reader, const Declaration& declaration, Surroundings surroundings = {});
  Recording(Recording&&) noexcept;
  ~Recording();

  /// The number of records, if the header gives it.
  std::optional<std::int64_t> size() const;

  /// Of a reader that `counts_records`: counts on to at least so many, or to the end.
  RqlCount count(std::int64_t wanted);

  Timing timing() const;

  /// The paths of the files that the reader uses besides the declared one.
  std::vector<std::string> other_files() const;

  /// Whether seek() jumps. If not, it reads its way there, from the start if that lies behind.
  bool can_jump() const;

  /// Makes `record` the next to be read. One past the end is allowed, and anything further means the same.
  void seek(std::int64_t record);

  /// The next records, `most` of them unless the file ends first. They last until the next call.
  /// Of a live source it gives some of those that have come: none only if there are none yet, or at the end.
  /// Their bytes go to `room`, if that is given.
  value::Records read(std::size_t most, std::byte* room = nullptr);
  /// The bytes that a live reader has received and not made into records, if it tells. They last until the next read().
  std::string_view unused() const;
  /// The number of the next record to be read.
  std::int64_t next() const { return next_; }
  bool ended() const { return ended_; }

private:
  class File;
  friend std::vector<Declaration> describe(const Reader&, const std::string&, const WrittenOptions&, const Report&);

  std::unique_ptr<File> file_;
  std::int64_t next_ = 0;
  bool ended_ = false;
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> valid_;
};

} // namespace rql::host
