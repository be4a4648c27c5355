// JSON Lines: an object for each record. In a file it is flat, and holds only what a reader of tables can take. Printed
// streams may be mixed, so there it names the stream, keeps the fields apart, and spells out what JSON cannot hold.
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <rql/printable.hpp>

#include "../common/table_text.hpp"

namespace {

using namespace rql;

class JsonLines {
public:
  JsonLines(const ExportFile& file, ExportOutput& out)
      : file_(file), is_printed_(file.is_printed()), may_lose_(out.option<bool>("lossy") == true) {
    std::vector<std::string> names = table_headings(file);
    first_slot_ = names.size() - file.slots().size();
    if (is_printed_) std::ranges::copy(distinct_names(slot_names(file)), &names[first_slot_]);
    for (const std::string& name : names) keys_.push_back("," + json_string(name) + ":");
    keys_[0].replace(0, 1, is_printed_ ? R"({"stream":)" + json_string(file.stream()) + "," : "{");
    if (is_printed_) keys_[first_slot_].insert(1, R"("fields":{)");

    for (const std::string& key : keys_) longest_line_ += key.size() + longest_number + 4;
    // A control character takes six bytes.
    for (const ExportSlot& slot : file.slots()) longest_line_ += 6 * slot.shape.length;
  }

  void write(const RecordBatch& records, ExportOutput& out) const {
    append_lines(records, longest_line_, out, [&](char* at, std::size_t row) {
      const std::int64_t index = records.index(row);
      at = put_unsigned(put_text(at, keys_[0]), index);
      if (first_slot_ > 1) at = put_real(put_text(at, keys_[1]), file_.time_of(index));
      if (first_slot_ > 2) at = put_text(put_text(put_text(put_text(at, keys_[2]), "\""), out.clock_text(index)), "\"");
      for (std::size_t slot = 0; slot < file_.slots().size(); ++slot)
        at = put_value(put_text(at, keys_[first_slot_ + slot]), records, row, slot);
      return is_printed_ ? put_text(at, "}}\n") : put_text(at, "}\n");
    });
  }

private:
  /// JSON must be UTF-8, and a STRING may be in another encoding, or cut inside a character.
  std::string json_string(std::string_view text) const {
    std::string valid;
    while (!text.empty()) {
      const Character next = take_character(text);
      if (!next.valid && !is_printed_ && !may_lose_)
        throw std::runtime_error("a text has bytes that are not UTF-8, which JSON cannot hold\n"
                                 "a .csv file holds them\nto write each as U+FFFD: --with lossy=true");
      if (next.valid)
        valid += next.bytes;
      else
        valid += is_printed_ ? printable(next.bytes) : "\xEF\xBF\xBD";
    }
    rapidjson::StringBuffer json;
    rapidjson::Writer<rapidjson::StringBuffer>(json).String(valid.data(), valid.size());
    return {json.GetString(), json.GetSize()};
  }

  char* put_value(char* at, const RecordBatch& records, std::size_t row, std::size_t slot) const {
    const Type type = file_.slots()[slot].shape.type;
    if (records.is_null(row, slot)) return put_text(at, "null");
    if (type == Type::string) return put_text(at, json_string(records.text(row, slot)));
    const bool is_number =
        is_exact(type) ? !is_printed_ || type != Type::rational : std::isfinite(records.number(row, slot));
    if (is_number) return put_number(at, records, row, slot, type, false);
    if (is_printed_) return put_text(put_number(put_text(at, "\""), records, row, slot, type, true), "\"");
    if (!may_lose_)
      throw std::runtime_error(format("record {} has {} in '{}', which JSON cannot hold\n"
                                      "a .csv or a .npy file holds it\nto write it as null: --with lossy=true",
                                      records.index(row),
                                      std::isinf(records.number(row, slot)) ? "an infinity" : "a NaN",
                                      file_.slots()[slot].name));
    return put_text(at, "null");
  }

  const ExportFile& file_;
  bool is_printed_;
  bool may_lose_;
  /// What precedes each value on its line: the index, perhaps the time and the clock, and then the slots.
  std::vector<std::string> keys_;
  std::size_t first_slot_ = 0;
  std::size_t longest_line_ = 0;
};

} // namespace

RQL_WRITER(JsonLines, .name = "jsonl", .summary = "Writes JSON Lines.", .extensions = {".jsonl", ".ndjson"},
           .options = {rql::option<bool>("lossy", "whether to replace what JSON cannot hold, instead of stopping",
                                         "false")},
           .is_parallel = true)
