// A file of stored records. It is read, not mapped: a small reused buffer stays in the cache and costs no page faults.
#include <algorithm>

#include <fmt/core.h>

#include "core/input/sources.hpp"

namespace rql::input {
namespace {

class BinaryCursor final : public Cursor {
public:
  BinaryCursor(const File& file, const value::Schema& schema) : file_(file), batch_(schema) {}

  value::Records read(std::int64_t first, std::size_t count) override {
    batch_.clear();
    file_.read_at(first * batch_.record_bytes(), {batch_.grow(count), count * batch_.record_bytes()});
    return batch_.view(first);
  }

private:
  const File& file_;
  Batch batch_;
};

class BinaryFile final : public Source {
public:
  BinaryFile(File file, const Reading& reading) : file_(std::move(file)), schema_(reading.declaration.schema) {
    const auto record_bytes = static_cast<std::int64_t>(value::record_bytes(schema_));
    length_ = file_.size() / record_bytes;
    std::string opening(std::min<std::size_t>(opening_bytes, file_.size()), '\0');
    file_.read_at(0, std::as_writable_bytes(std::span(opening)));
    if (std::optional<Diagnostic> suspicion = sign_of_other_format(opening, reading.declaration)) {
      suspicion->help.emplace_back("if it does hold bare records, write BINFILE in place of FILE");
      throw Error(Fault::run, {*std::move(suspicion)});
    }
    if (file_.size() % record_bytes != 0 && (reading.at_end == AtEnd::stop || length_ == 0))
      reading.bad_values.add_bad_end(unfinished_binary_record(file_.path(), file_.size(), record_bytes));
    if (file_.size() == 0) reading.bad_values.add_bad_end(empty_source(file_.path()));
  }

  Supply reach(std::int64_t /*wanted*/) override { return {length_, true}; }
  double likely_length() const override { return static_cast<double>(length_); }
  std::unique_ptr<Cursor> cursor() override { return std::make_unique<BinaryCursor>(file_, schema_); }

private:
  File file_;
  const value::Schema& schema_;
  std::int64_t length_;
};

struct Signature {
  std::string_view bytes;
  std::string_view kind;
  /// Of the bundled reader; empty if there is none.
  std::string_view format = {};
};

constexpr Signature signatures[] = {
    {"RIFF", "WAV", "sound"},
    {"RF64", "WAV", "sound"},
    {"fLaC", "FLAC", "sound"},
    {"\x93NUMPY", ".npy", "npy"},
    {"0       ", "EDF", "edf"},
    {"\xFF"
     "BIOSEMI",
     "BDF", "edf"},
    {"OggS", "Ogg"},
    {"ID3\x03", "MP3"},
    {"ID3\x04", "MP3"},
    {"FORM", "AIFF"},
    {"ARROW1", "Arrow"},
    {"CDF\x01", "NetCDF"},
    {"CDF\x02", "NetCDF"},
    {"\xD0\xCF\x11\xE0", "Excel"},
    {"%PDF-", "PDF"},
    {"\x89PNG", "PNG"},
    {"\xFD"
     "7zXZ",
     "xz"},
    {"7z\xBC\xAF", "7z"},
    {"\x28\xB5\x2F\xFD", "Zstandard"},
    {"BZh91AY&", "bzip2"},
    {"\x89HDF\r\n", "HDF5"},
    {"MATLAB ", "MATLAB"},
    {"PAR1", "Parquet"},
    {"TDSm", "TDMS"},
    {"SQLite f", "SQLite"},
    {"PK\x03\x04", "ZIP"},
    {"\x1F\x8B\x08\x08", "gzip"},
    {std::string_view("\x1F\x8B\x08\0", 4), "gzip"},
};

std::optional<Diagnostic> known_signature(std::string_view opening, const host::Declaration& declaration) {
  for (const auto& [bytes, kind, format] : signatures) {
    if (!opening.starts_with(bytes)) continue;
    return Diagnostic{
        .place = {declaration.path},
        .message = fmt::format("this starts as a file in {} format does, and not as bare binary records", kind),
        .help = {format.empty() ? "convert it first, or write a source reader for it"
                                : declaration.completed(
                                      fmt::format("to read it in its format, write WITH (format = '{}')", format))}};
  }
  return std::nullopt;
}

} // namespace

std::optional<Diagnostic> sign_of_other_format(std::string_view opening, const host::Declaration& declaration) {
  if (declaration.find("format") != nullptr || declaration.kind == "BINFILE") return std::nullopt;
  if (std::optional<Diagnostic> suspicion = known_signature(opening, declaration)) return suspicion;
  // Numbers wider than a byte all but never spell lines of ASCII.
  const auto may_hold_text = [](const value::Field& field) {
    return field.shape.type == Type::byte || field.shape.type == Type::string;
  };
  const auto is_textual = [](char c) { return (c >= ' ' && c <= '~') || c == '\t' || c == '\r' || c == '\n'; };
  if (std::ranges::all_of(declaration.schema, may_hold_text) || !std::ranges::all_of(opening, is_textual) ||
      opening.find('\n') == std::string_view::npos)
    return std::nullopt;
  return Diagnostic{.place = {declaration.path},
                    .message = "this looks like text, and not like bare binary records",
                    .help = {declaration.completed("for a table, write WITH (format = 'csv')"),
                             declaration.completed("for values between white space, write WITH (format = 'text')")}};
}

std::unique_ptr<Source> binary_file(File file, const Reading& reading) {
  return std::make_unique<BinaryFile>(std::move(file), reading);
}

} // namespace rql::input
