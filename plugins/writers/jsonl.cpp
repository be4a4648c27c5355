// JSON Lines: an object for each record, with its index, its time and its slots.
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "../common/table_text.hpp"

namespace {

using namespace rql;

/// JSON must be UTF-8, and a STRING may be in another encoding, or cut inside a character.
std::string json_string(std::string_view text, ExportOutput& out) {
  std::string valid;
  while (!text.empty()) {
    rapidjson::MemoryStream rest(text.data(), text.size());
    unsigned code = 0;
    const bool is_good = rapidjson::UTF8<>::Decode(rest, &code);
    if (!is_good) out.warn("JSON cannot hold bytes that are not UTF-8, so each is written as U+FFFD");
    valid += is_good ? text.substr(0, rest.Tell()) : "\xEF\xBF\xBD";
    text.remove_prefix(is_good ? rest.Tell() : 1);
  }
  rapidjson::StringBuffer json;
  rapidjson::Writer<rapidjson::StringBuffer>(json).String(valid.data(), valid.size());
  return {json.GetString(), json.GetSize()};
}

class JsonLines {
public:
  JsonLines(const ExportFile& file, ExportOutput& out) : file_(file) {
    for (const std::string& name : table_headings(file)) {
      keys_.push_back((keys_.empty() ? "{" : ",") + json_string(name, out) + ":");
      longest_line_ += keys_.back().size() + longest_number;
    }
    // A control character takes six bytes.
    for (const ExportSlot& slot : file.slots()) longest_line_ += 6 * slot.shape.length;
  }

  void write(const RecordBatch& records, ExportOutput& out) const {
    append_lines(records, longest_line_, out, [&](char* at, std::size_t row) {
      at = put_unsigned(put_text(at, keys_[0]), records.index(row));
      at = put_real(put_text(at, keys_[1]), file_.time_of(records.index(row)));
      for (std::size_t slot = 0; slot < file_.slots().size(); ++slot)
        at = put_value(put_text(at, keys_[slot + 2]), records, row, slot, out);
      return put_text(at, "}\n");
    });
  }

private:
  char* put_value(char* at, const RecordBatch& records, std::size_t row, std::size_t slot, ExportOutput& out) const {
    const Type type = file_.slots()[slot].shape.type;
    if (records.is_null(row, slot)) return put_text(at, "null");
    if (type == Type::string) return put_text(at, json_string(records.text(row, slot), out));
    if (is_exact(type) || std::isfinite(records.number(row, slot))) return put_number(at, records, row, slot, type);
    out.warn("JSON cannot hold a NaN or an infinity, so each is written as null\na .csv or a .npy file holds them");
    return put_text(at, "null");
  }

  const ExportFile& file_;
  /// What precedes each value on its line.
  std::vector<std::string> keys_;
  std::size_t longest_line_ = 0;
};

} // namespace

RQL_WRITER(JsonLines, .name = "jsonl", .summary = "Writes JSON Lines.", .extensions = {".jsonl", ".ndjson"},
           .is_parallel = true)
