#include "apps/retractordb/xtrdb/views.hpp"

#include <algorithm>
#include <map>
#include <type_traits>

#include <fmt/format.h>

#include "core/present/printable.hpp"
#include "core/storage/names.hpp"
#include "core/storage/null_index.hpp"
#include "core/value/scalar.hpp"

namespace rql::xtrdb {
namespace {

/// A decimal integer, a real as "%g", "n/d", a string as it is, or "null".
std::string plain_text(const value::Scalar& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "null";
        } else if constexpr (std::is_same_v<T, Rational>) {
          return fmt::format("{}/{}", held.numerator, held.denominator);
        } else if constexpr (std::is_floating_point_v<T>) {
          return fmt::format("{:g}", static_cast<double>(held));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

std::vector<std::string> field_texts(const value::Row& row, const value::Schema& schema, Base base) {
  std::vector<std::string> fields;
  auto slot = row.begin();
  for (const value::Field& field : schema) {
    std::string& text = fields.emplace_back(field.name);
    for (std::int64_t element = 0; element < field.count; ++element)
      text.append(element == 0 ? ":" : " ").append(value_text(*slot++, base));
  }
  return fields;
}

std::vector<IndexRun> runs_at(const std::string& path, const storage::Descriptor& descriptor) {
  return read_index_runs(storage::File::to_read(path), descriptor);
}

std::string missing_index(const std::string& path) { return fmt::format("meta file not found: {}\n", path); }

std::string map_line(const IndexRun& run, const storage::Descriptor& descriptor) {
  std::size_t nulls = 0;
  for (std::size_t field = 0; field < descriptor.fields.size(); ++field)
    nulls += run.is_null(descriptor, field) ? 1 : 0;
  const auto [bar, meaning] = run.gap                            ? std::pair("XXXX", "gap")
                              : nulls == 0                       ? std::pair("====", "no nulls")
                              : nulls < descriptor.fields.size() ? std::pair("----", "some nulls")
                                                                 : std::pair("~~~~", "all nulls");
  return fmt::format("  [{}] {} records, {}\n", bar, run.length, meaning);
}

std::int64_t size_of(const std::string& path) { return storage::status_of(path).value_or(storage::FileStatus{}).size; }

std::string file_line(std::string_view title, const std::string& path) {
  return path.empty() ? "" : fmt::format("{:<11} {}, {} bytes\n", title, present::printable(path), size_of(path));
}

std::string data_lines(const storage::Inventory& inventory) {
  std::string text;
  std::int64_t total = 0;
  for (const auto& [number, piece] : inventory.pieces) {
    text += file_line(inventory.capacity > 0 ? fmt::format("  s{}", number) : "DATA", piece.data.path);
    text += file_line(inventory.capacity > 0 ? "" : "SHADOW", piece.corrections.path);
    total += size_of(piece.data.path);
  }
  if (inventory.absence) return fmt::format("{:<11} {}\n", "DATA", present::printable(inventory.absence->message));
  if (inventory.capacity == 0) return text;
  return fmt::format("{:<11} {} bytes in {} segment(s)\n{}", "DATA TOTAL", total, inventory.pieces.size(), text);
}

std::string archive_lines(const std::string& data_path) {
  const auto [directory, data] = storage::split_path(storage::split_archive_suffix(data_path).first);
  std::map<std::int64_t, std::string> archives;
  for (const std::string& name : storage::names_in(directory)) {
    const auto [live, suffix] = storage::split_archive_suffix(name);
    const bool is_ours =
        live == data || live.starts_with(data + '.') || live.starts_with(data + storage::segment_infix);
    if (suffix.empty() || !is_ours) continue;
    const std::int64_t number = storage::split_at_number(suffix)->number;
    archives[number] += file_line(fmt::format("  [{}]", number), storage::joined(directory, name));
  }
  std::string text = archives.empty() ? "" : "ROTATED FILES\n";
  for (const auto& [_, lines] : archives) text += lines;
  return text;
}

} // namespace

std::string value_text(const value::Scalar& value, Base base) {
  if (base == Base::hexadecimal) {
    if (const auto* byte = std::get_if<std::uint8_t>(&value)) return fmt::format("{:02x}", *byte);
    if (const auto* whole = std::get_if<std::int32_t>(&value))
      return fmt::format("{:08x}", static_cast<std::uint32_t>(*whole));
    if (const auto* whole = std::get_if<std::uint32_t>(&value)) return fmt::format("{:08x}", *whole);
  }
  return present::printable(plain_text(value), "\t");
}

std::string record_text(const value::Row& row, const value::Schema& schema, Base base) {
  return fmt::format("{{\t{}\n}}\n", fmt::join(field_texts(row, schema, base), "\n\t"));
}

std::string record_line(const value::Row& row, const value::Schema& schema, Base base) {
  return fmt::format("{{ {} }}\n", fmt::join(field_texts(row, schema, base), " "));
}

std::string descriptor_line(const storage::Descriptor& descriptor) {
  std::string line = storage::text_of(descriptor);
  std::erase(line, '\t');
  std::ranges::replace(line, '\n', ' ');
  return line.insert(1, " ") + '\n';
}

// The file holds no interval, and RetractorDB shows 1/1 for want of one.
std::string index_summary(const std::string& path, const storage::Descriptor& descriptor) {
  if (!storage::status_of(path)) return missing_index(path);
  std::string lines;
  std::uint64_t records = 0;
  std::size_t count = 0;
  for (const IndexRun& run : runs_at(path, descriptor)) {
    std::vector<std::string> states;
    for (std::size_t field = 0; field < descriptor.fields.size(); ++field)
      states.push_back(descriptor.fields[field].name + (run.is_null(descriptor, field) ? ":null" : ":ok"));
    if (run.gap) states = {"gap"};
    lines += fmt::format("[{}] [{}] runs:{}\n", count++, fmt::join(states, " "), run.length);
    records += run.gap ? 0 : run.length;
  }
  return fmt::format("meta: {}\ninterval: 1/1  total records: {}\n{}{} segment(s)\n", path, records, lines, count);
}

std::string raw_index(const std::string& path, const storage::Descriptor& descriptor) {
  if (!storage::status_of(path)) return missing_index(path);
  std::vector<IndexRun> runs = runs_at(path, descriptor);
  // RetractorDB takes the run that may still grow out of the file while it has it open.
  if (!runs.empty() && !runs.back().gap) runs.pop_back();
  std::string text =
      fmt::format("meta raw: {}\nheader size: {}\nentry size: {}\nsampling interval: 1/1\n", path,
                  storage::index_layout::header_bytes, storage::index_layout::entry_bytes(descriptor.flags));
  for (std::size_t i = 0; i < runs.size(); ++i)
    text += fmt::format("entry[{}] count:{} gap:{:d} bitsetSize:{} bitsetHex:{:02x}\n", i, runs[i].length, runs[i].gap,
                        descriptor.flags,
                        fmt::join(std::vector<std::uint8_t>(runs[i].flags.begin(), runs[i].flags.end()), ""));
  return text + fmt::format("entries: {}\n", runs.size());
}

std::string storage_map(const std::string& stream) {
  const storage::Inventory inventory = storage::take_inventory({stream});
  std::string text = fmt::format("Storage map: {}\n", present::printable(stream));
  text += file_line("DESCRIPTOR", inventory.descriptor_file.path);
  text +=
      "  " + descriptor_line(inventory.descriptor) + data_lines(inventory) + file_line("META", inventory.index.path);
  for (const IndexRun& run : read_index_runs(inventory.index.open(), inventory.descriptor))
    text += map_line(run, inventory.descriptor);
  text += file_line("META SHADOW", inventory.index_corrections.path);
  return inventory.data_path.empty() ? text : text + archive_lines(inventory.data_path);
}

} // namespace rql::xtrdb
