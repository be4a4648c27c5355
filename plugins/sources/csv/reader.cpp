// CSV and TSV. The first lines give the layout, chunks of rows become records, a RowStream puts those in order, and a
// Placement gives them their indices. No row is dropped, moved or retyped unless the file leaves one reading or the
// user has said so: wherever two remain, the reader stops and offers the options for each.
#include <rql/source.hpp>

#include "placement.hpp"
#include "survey.hpp"

namespace rql::csv {
namespace {

class Reader {
public:
  explicit Reader(const SourceFile& file) : file_(file), settings_(file), records_(file, settings_) {}

  SourceHeader header() {
    if (!settings_.is_live && !records_.layout().feeds_slots) return survey(file_, records_.layout(), settings_);
    return {.slots = settings_.slots, .start = records_.start()};
  }

  std::size_t read(RecordBuffer& buffer) { return records_.read(buffer.bytes(), buffer.valid(), buffer.capacity()); }

private:
  const SourceFile& file_;
  Settings settings_;
  Placement records_;
};

} // namespace
} // namespace rql::csv

RQL_SOURCE(rql::csv::Reader, .name = "csv", .summary = "Reads CSV and TSV files.", .extensions = {".csv", ".tsv"},
           .options = rql::csv::declared_options(), .reads_lines = true)
