// CSV and TSV. The first lines show where the table is (table.hpp), and its rows become records (records.hpp).
//
// No row is dropped, moved or retyped unless the file leaves one reading or the user has said so. Wherever two remain,
// the reader stops and offers the WITH clause of each (`stop` in settings.hpp).
#include "records.hpp"

namespace rql::csv {
namespace {

class Reader {
public:
  explicit Reader(const SourceFile& file) : Reader(file, nullptr) {}
  Reader(const SourceFile& file, const Reader& earlier) : Reader(file, &earlier.sender_) {}

  SourceHeader header() {
    if (!settings_.is_live && !chunks_->table.feeds_slots) return survey(file_, chunks_->table, settings_);
    records_ = place_rows(*chunks_, file_, settings_);
    return {.slots = settings_.slots, .start = start()};
  }

  std::size_t read(RecordBuffer& buffer) { return records_->read(buffer.bytes(), buffer.valid(), buffer.capacity()); }
  std::optional<Time> start() const { return records_->start; }
  std::string_view unused() const { return sender_.unused(); }

private:
  Reader(const SourceFile& file, const Sender* earlier)
      : file_(file), settings_(file), sender_(file, settings_, earlier),
        chunks_(open_chunks(file, settings_, &sender_)) {}

  const SourceFile& file_;
  Settings settings_;
  Sender sender_;
  std::unique_ptr<ChunkSource> chunks_;
  std::unique_ptr<Records> records_;
};

} // namespace
} // namespace rql::csv

RQL_SOURCE(rql::csv::Reader, .name = "csv", .summary = "Reads CSV and TSV files.", .extensions = {".csv", ".tsv"},
           .options = rql::csv::declared_options(), .reads_lines = true)
