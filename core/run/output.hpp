// One stream on its way through a writer, to be exported, printed or drawn.
#pragma once

#include "core/host/writing.hpp"
#include "core/input/batch.hpp"
#include "core/run/condition.hpp"
#include "core/run/extent.hpp"
#include "core/storage/replacement.hpp"

namespace rql::run {

/// What the user asks of printed and exported records.
struct Shaping {
  bool time = false;
  /// The condition, under the name that messages are to call it by.
  std::optional<SourceText> where = {};
  host::WrittenOptions writer_options = {};
  /// A row for each position along the axis, instead of one for each record.
  bool is_long = false;
};

/// One of the installation's own, such as "table" or "svg". Printing and drawing use these whatever a manifest lists.
host::Writer bundled_writer(std::string_view plugin, std::string_view name = {});

/// Adds what a run knows of a stream once it is open.
void add_timing(host::StreamFacts& stream, const Target& target, const Extent& extent);

/// Any member may throw Error.
class Output {
public:
  /// What prepare() hands on to take(). It may be used again, to keep its memory.
  struct Draft {
    explicit Draft(const value::Schema& schema) : selected(schema) {}

    std::vector<std::int64_t> indices;
    /// The records that meet a condition.
    input::Batch selected;
    /// A parallel writer's are here as soon as the records are prepared.
    std::string bytes;
  };
  using Emit = std::function<void(std::string_view bytes)>;

  /// The deployment is needed only for a condition, and must then outlive it.
  Output(host::Writer writer, host::StreamFacts stream, const Shaping& shaping, const pipeline::Deployment* deployment,
         const Report& report);

  // One of these two comes first.

  /// The file stays as it was until commit().
  void write_to(const std::string& path);
  void print_to(Emit emit);

  /// Has each element of an array named as it is printed, "v[0]", and not as a field could be, "v_0".
  void name_elements_by_subscript();
  /// Puts the lines of the earlier file before the new ones. False if the two cannot be joined: the writer does more
  /// than add lines, or the headings differ. It follows open().
  bool continue_earlier_file();

  /// It may be completed until open().
  host::StreamFacts& stream() { return task_.stream; }
  std::int64_t records() const { return records_; }
  bool is_open() const { return writing_.has_value(); }

  /// Starts the writer, which may refuse the stream. The sample is some of the first records, if there are any yet.
  void open(const value::Records& sample = {});
  /// Any thread, in any order. The records bear their true indices.
  void prepare(const value::Records& records, Draft& draft);
  /// The same records once more: one thread at a time, in order.
  void take(const value::Records& records, Draft& draft);

  /// Has the writer finish, which is the last thing that is likely to fail.
  void finish();
  void commit();

private:
  value::Records chosen(const value::Records& records, const Draft& draft) const {
    return condition_ ? draft.selected.view(0) : records;
  }

  host::Writer writer_;
  host::WritingTask task_;
  Report report_;
  std::unique_ptr<Condition> condition_;
  std::optional<storage::Replacement> file_;
  Emit emit_;
  std::string heading_;
  std::optional<host::Writing> writing_;
  std::int64_t records_ = 0;
};

} // namespace rql::run
