// The base of sources that can be read only in order. It keeps the records that may still be wanted.
#pragma once

#include "core/input/record_queue.hpp"

namespace rql::input {

class SequentialSource : public Source {
public:
  SequentialSource(const value::Schema& schema, std::string path)
      : path_(std::move(path)), fetched_(schema), kept_(schema) {}

  Supply reach(std::int64_t wanted) final;
  std::unique_ptr<Cursor> cursor() final { return kept_.cursor(); }
  bool is_sequential() const final { return true; }
  void release(std::int64_t before) final { kept_.release(before); }

protected:
  enum class Flow { flowing, blocked, ended };

  /// Appends the next records to an empty batch: no more than `most`, and perhaps none.
  virtual Flow fetch(std::size_t most, Batch& batch) = 0;
  /// The index of the next record to be fetched.
  std::int64_t next() const { return supply_.count; }
  bool has_ended() const { return supply_.ended; }
  std::int64_t first_kept() const { return kept_.first(); }

private:
  std::string path_;
  Supply supply_;
  Batch fetched_;
  RecordQueue kept_;
};

} // namespace rql::input
