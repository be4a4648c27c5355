// The base of sources that can be read only in order. It keeps the records that may still be wanted.
#pragma once

#include <mutex>

#include "core/input/batch.hpp"
#include "core/input/source.hpp"

namespace rql::input {

class Spool : public Source {
public:
  Spool(const value::Schema& schema, std::string path);

  Supply reach(std::int64_t wanted) final;
  std::unique_ptr<Cursor> cursor() final;
  bool is_sequential() const final { return true; }
  void release(std::int64_t before) final;

protected:
  enum class Flow { flowing, blocked, ended };

  /// Appends the next records to an empty batch: no more than `most`, and perhaps none.
  virtual Flow fetch(std::size_t most, Batch& batch) = 0;
  /// The index of the next record to be fetched.
  std::int64_t next() const { return supply_.count; }
  bool has_ended() const { return supply_.ended; }

private:
  class SpoolCursor;

  void keep(const value::Records& records);

  const value::Schema& schema_;
  std::string path_;
  Supply supply_;
  Batch fetched_;
  /// Guards what follows.
  std::mutex mutex_;
  Batch kept_;
  Batch spare_;
  std::int64_t first_kept_ = 0;
  std::int64_t released_ = 0;
};

} // namespace rql::input
