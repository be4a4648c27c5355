// One stream on its way to one file, through the writer that claims the file's extension.
#pragma once

#include "core/host/writing.hpp"
#include "core/input/batch.hpp"
#include "core/run/condition.hpp"
#include "core/storage/replacement.hpp"

namespace rql::run {

/// What --time, --where and --with ask of printed and exported records.
struct Shaping {
  bool time = false;
  std::optional<std::string> where = {};
  host::WrittenOptions writer_options = {};
};

/// The destination stays as it was until commit(). Any member may throw Error.
class Export {
public:
  /// What prepare() hands on to take(). It may be used again, to keep its memory.
  struct Draft {
    explicit Draft(const value::Schema& schema) : selected(schema) {}

    std::vector<std::int64_t> indices;
    /// The records that meet a condition.
    input::Batch selected;
    std::string bytes;
  };

  /// The deployment must outlive it.
  Export(const pipeline::Deployment& deployment, const std::string& path, StreamFacts stream, const Shaping& shaping,
         const Report& report);

  const StreamFacts& stream() const { return stream_; }
  std::int64_t records() const { return records_; }

  /// Any thread, in any order. The records bear their true indices.
  void prepare(const value::Records& records, Draft& draft);
  /// The same records once more: one thread at a time, in order.
  void take(const value::Records& records, Draft& draft);

  /// Has the writer finish, which is the last thing that is likely to fail.
  void finish();
  void commit() { file_.commit(); }

private:
  value::Records chosen(const value::Records& records, const Draft& draft) const {
    return condition_ ? draft.selected.view(0) : records;
  }

  StreamFacts stream_;
  const host::Writer& writer_;
  std::unique_ptr<Condition> condition_;
  storage::Replacement file_;
  std::optional<host::Writing> writing_;
  std::int64_t records_ = 0;
};

} // namespace rql::run
