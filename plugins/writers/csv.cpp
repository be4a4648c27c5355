// CSV and TSV: a header, then a line for each record with its index, its times and its slots. A NULL is an empty cell.
#include "../common/table_text.hpp"

namespace {

using namespace rql;

/// Whether a spreadsheet would run the text, even from within quotes.
bool is_formula(std::string_view text) {
  if (text.empty() || std::string_view("=+-@\t\r").find(text.front()) == std::string_view::npos) return false;
  const bool is_signed = text.front() == '+' || text.front() == '-';
  return !is_signed || text.find_first_not_of("0123456789.", 1) != std::string_view::npos;
}

class Csv {
public:
  Csv(const ExportFile& file, ExportOutput& out)
      : file_(file), separator_(lower_case(file.destination()).ends_with(".tsv") ? '\t' : ','),
        is_exact_(*out.option<bool>("exact")) {
    const std::vector<std::string> names = table_headings(file);
    first_slot_ = names.size() - file.slots().size();
    std::string header;
    for (const std::string& name : names) {
      std::string cell(room_for(name.size()), '\0');
      header.append(cell.data(), put_string(cell.data(), name, out)).push_back(separator_);
    }
    header.back() = '\n';
    out.append(header);
    for (const ExportSlot& slot : file.slots()) longest_line_ += room_for(slot.shape.length);
  }

  void write(const RecordBatch& records, ExportOutput& out) const {
    // The captures are copies, since the compiler must assume that each byte written changes all that is referred to.
    append_lines(records, longest_line_, out,
                 [&, records, slots = std::span(file_.slots()), separator = separator_, first_slot = first_slot_,
                  is_exact = is_exact_](char* at, std::size_t row) {
                   at = put_unsigned(at, records.index(row));
                   if (first_slot > 1) {
                     *at++ = separator;
                     at = put_real(at, file_.time_of(records.index(row)));
                   }
                   if (first_slot > 2) {
                     *at++ = separator;
                     at = put_text(at, out.clock_text(records.index(row)));
                   }
                   std::size_t slot = 0;
                   for (const ExportSlot& each : slots) {
                     *at++ = separator;
                     const Type type = each.shape.type;
                     if (!records.is_null(row, slot))
                       at = type == Type::string ? put_string(at, records.text(row, slot), out)
                                                 : put_number(at, records, row, slot, type, is_exact);
                     ++slot;
                   }
                   *at++ = '\n';
                   return at;
                 });
  }

private:
  static std::size_t room_for(std::size_t text_bytes) { return 2 * text_bytes + longest_number; }

  /// Without quotes, a reader would split it, trim it or take it for a NULL.
  static bool needs_quotes(std::string_view text) {
    return text.empty() || text.find_first_of(",;\t\"\r\n") != std::string_view::npos || text.front() == ' ' ||
           text.back() == ' ' || text == "NA" || (text.size() == 4 && lower_case(text) == "null");
  }

  static char* put_string(char* at, std::string_view text, ExportOutput& out) {
    const bool is_quoted = needs_quotes(text);
    if (is_quoted) *at++ = '"';
    if (is_formula(text)) {
      out.warn("text that a spreadsheet would run as a formula has an apostrophe put before it\n"
               "a .jsonl file holds every text as it is");
      *at++ = '\'';
    }
    for (const char letter : text) at = std::fill_n(at, letter == '"' ? 2 : 1, letter);
    if (is_quoted) *at++ = '"';
    return at;
  }

  const ExportFile& file_;
  char separator_;
  bool is_exact_;
  /// The columns before it are the index, and perhaps the time and the clock.
  std::size_t first_slot_ = 0;
  std::size_t longest_line_ = 3 * longest_number;
};

} // namespace

RQL_WRITER(Csv, .name = "csv", .summary = "Writes CSV and TSV files.", .extensions = {".csv", ".tsv"},
           .options = {exact_option()}, .is_parallel = true)
