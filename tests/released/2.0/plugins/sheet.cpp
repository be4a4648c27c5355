// Writes .sheet files: a line for each record, with its time and its values, and a last line that counts them.
#include <rql/writer.hpp>

namespace {

class Writer {
public:
  // An exception, here or later, ends the run and leaves no half-written file.
  Writer(const rql::ExportFile& file, rql::ExportOutput& out) : file_(file) {
    std::string heading = "# time";
    for (const rql::ExportSlot& slot : file.slots()) {
      if (slot.shape.type == rql::Type::string)
        throw std::runtime_error(rql::format("the format cannot hold the STRING field '{}'", slot.name));
      heading += " " + slot.name;
    }
    out.append(heading + "\n");
  }

  // Called with one batch of records after another, in order.
  void write(const rql::RecordBatch& records, rql::ExportOutput& out) {
    for (std::size_t row = 0; row < records.size(); ++row, ++count_) {
      std::string line = rql::format("{}", file_.time_of(records.index(row)));
      for (std::size_t slot = 0; slot < file_.slots().size(); ++slot) {
        if (records.is_null(row, slot)) out.warn("the format cannot hold a NULL, so each is written as 0");
        line += rql::format(" {}", records.number(row, slot));
      }
      out.append(line + "\n");
    }
  }

  void finish(rql::ExportOutput& out) const { out.append(rql::format("# {} records\n", count_)); }

private:
  const rql::ExportFile& file_;
  std::int64_t count_ = 0;
};

} // namespace

RQL_WRITER(Writer, .name = "sheet", .summary = "Writes .sheet files.", .extensions = {".sheet"})
