// CSV and TSV. The first lines give the layout, chunks of rows become records, and a RowStream puts those in order.
#include <algorithm>

#include <rql/source.hpp>

#include "placement.hpp"
#include "survey.hpp"
#include "time_watch.hpp"

namespace rql::csv {
namespace {

class Reader {
public:
  explicit Reader(const SourceFile& file)
      : file_(file), settings_(file), rows_(file, settings_, open()), placement_(file, settings_, rows_),
        watch_(file, rows_) {}

  SourceHeader header() {
    return !input_ || layout_.feeds_slots ? SourceHeader{file_.slots()} : survey(*input_, {file_, settings_, layout_});
  }

  std::size_t read(RecordBuffer& records) {
    if (settings_.time_column) return placement_.read(records);
    const Run run = rows_.peek();
    const std::size_t count = std::min(run.count, records.capacity());
    const std::size_t slots = file_.slots().size();
    if (run.bytes != nullptr) {
      std::memcpy(records.bytes(), run.bytes, count * file_.record_bytes());
      std::memcpy(records.valid(), run.valid, count * slots);
    } else {
      std::memset(records.valid(), 0, count * slots);
    }
    watch_.see(run, count);
    rows_.take(count);
    if (count == 0 && rows_.has_ended()) watch_.finish();
    return count;
  }

private:
  std::unique_ptr<ChunkSource> open() {
    if (file_.is_live()) return live_chunks(file_, settings_);
    layout_ = read_heading(input_.emplace(file_.path()), file_, settings_);
    return file_chunks(*input_, {file_, settings_, layout_});
  }

  const SourceFile& file_;
  Settings settings_;
  /// Of a file; a live source has its own.
  std::optional<TextInput> input_;
  Layout layout_;
  RowStream rows_;
  Placement placement_;
  TimeWatch watch_;
};

} // namespace
} // namespace rql::csv

RQL_SOURCE(rql::csv::Reader, .name = "csv", .summary = "Reads CSV and TSV files.", .extensions = {".csv", ".tsv"},
           .options = rql::csv::declared_options(), .reads_lines = true)
