// The base of live sources. Reading never waits: the run does that, where a signal can interrupt it.
#pragma once

#include <exception>

#include "core/input/feed.hpp"
#include "core/input/sources.hpp"
#include "core/input/spool.hpp"

namespace rql::input {

class Live : public Spool {
public:
  Live(File file, const Reading& reading, bool lines);

  int descriptor() const final { return feed_.file().descriptor(); }
  Live* live() final { return this; }
  void check_end() final;

  /// Makes it a DEVICE whose records have deadlines: it then outlasts read errors, and an end before its first byte.
  void use_deadlines();
  /// The records below this index are overdue, so each is NULL unless it has come when it is read.
  void give_up_before(std::int64_t index) { overdue_ = index; }

  /// A fault in the data only makes the source fall short, so that the records before it are not lost. This throws it.
  void raise_fault() const;
  std::size_t waiting_bytes() const { return feed_.waiting_bytes(); }
  /// About how many records have arrived beyond those that were reached.
  virtual double backlog() const = 0;

protected:
  /// As `fetch`. If it throws, the batch must hold good records only.
  virtual Flow decode(std::size_t most, Batch& batch) = 0;
  /// Reports what the data's end has left unfinished, and says whether there was anything.
  virtual bool report_unfinished() const { return false; }

  std::optional<std::size_t> read(std::span<std::byte> buffer);
  /// After `read` has given 0: whether the source has ended, or another writer may come.
  bool is_exhausted() const;
  /// Then, while there is no writer, the records that are due are NULL and the next ones try again.
  Flow run_dry(std::size_t most, Batch& batch) const;

  const std::string& path() const { return feed_.file().path(); }
  std::int64_t bytes_read() const { return bytes_read_; }
  /// The bytes that have not been read, as a multiple of those that have.
  double waiting_share() const;

  const Reading& reading_;

private:
  Flow fetch(std::size_t most, Batch& batch) final;

  Feed feed_;
  std::int64_t bytes_read_ = 0;
  bool has_deadlines_ = false;
  bool read_failed_ = false;
  std::int64_t overdue_ = 0;
  std::exception_ptr fault_;
};

} // namespace rql::input
