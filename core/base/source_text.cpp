#include "core/base/source_text.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include <fmt/core.h>

#include "core/base/limits.hpp"
#include "core/base/utf8.hpp"

namespace rql {
namespace {

constexpr std::size_t context_bytes = 100;
constexpr std::size_t most_bodies_shown = 4;

// A file grows by at most a half when it is converted from UTF-16.
constexpr std::uint32_t import_range = 2 * limits::import_bytes;
constexpr std::uint32_t first_import = 2 * limits::query_bytes;
constexpr std::uint32_t first_copy = 2 * first_import;
static_assert(first_import + limits::imports * import_range <= first_copy);

/// Null if the location is no copy.
const SourceText::Copy* copy_at(const SourceText& source, Location location) {
  const bool is_copy = location.offset >= first_copy && location.offset - first_copy < source.copies.size();
  return is_copy ? &source.copies[location.offset - first_copy] : nullptr;
}

} // namespace

SourceText SourceText::read(const std::string& path, std::int64_t most_bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw io_error("open", path);
  SourceText source{path, {}};
  std::array<char, 1 << 14> buffer;
  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    if (source.text.size() + size > static_cast<std::size_t>(most_bytes))
      throw Error(Fault::io, fmt::format("the file is larger than the limit of {} MiB", most_bytes >> 20), {path});
    source.text.append(buffer.data(), size);
  }
  if (std::ferror(file.get()) != 0) throw io_error("read", path);
  return source;
}

std::uint32_t SourceText::start_of_import(std::size_t position) {
  return first_import + static_cast<std::uint32_t>(position) * import_range;
}

Location SourceText::add_copy(Location original, Location call) {
  copies.push_back({written(original), call});
  return {first_copy + static_cast<std::uint32_t>(copies.size() - 1), original.size};
}

bool SourceText::holds(Location location) const {
  const auto [file, within] = in_file(location);
  return std::uint64_t{within.offset} + within.size <= file->text.size();
}

Location SourceText::written(Location location) const {
  const Copy* const copy = copy_at(*this, location);
  return copy != nullptr ? copy->written : location;
}

Location SourceText::outermost(Location location) const {
  while (const Copy* const copy = copy_at(*this, location)) location = copy->call;
  return location;
}

std::pair<const SourceText*, Location> SourceText::in_file(Location location) const {
  location = written(location);
  const std::size_t position = (location.offset - first_import) / import_range;
  if (location.offset < first_import || position >= imports.size()) return {this, location};
  return {&imports[position]->file, {location.offset - start_of_import(position), location.size}};
}

std::string_view SourceText::text_at(Location location) const {
  const auto [file, within] = in_file(location);
  return std::string_view(file->text).substr(std::min<std::size_t>(within.offset, file->text.size()), within.size);
}

Place SourceText::place(Location location) const {
  Cursor cursor;
  return place(location, cursor);
}

Place SourceText::place(Location location, Cursor& cursor) const {
  if (copy_at(*this, location) != nullptr) {
    std::vector<Place> within;
    for (; const Copy* const copy = copy_at(*this, location); location = copy->call)
      if (within.size() < most_bodies_shown) within.insert(within.begin(), place(copy->written));
    Place call = place(location, cursor);
    call.within = std::move(within);
    return call;
  }
  if (const auto [file, within] = in_file(location); file != this) return file->place(within);

  const std::string_view all = text;
  const std::size_t start = std::min<std::size_t>(location.offset, all.size());
  if (cursor.offset == 0 && all.substr(0, start).starts_with(byte_order_mark))
    cursor.offset = cursor.line_start = byte_order_mark.size();
  for (; cursor.offset < start; ++cursor.offset) {
    const char byte = all[cursor.offset];
    if (byte == '\n' || (byte == '\r' && !all.substr(cursor.offset + 1).starts_with('\n'))) {
      cursor = {cursor.offset, cursor.offset + 1, cursor.line + 1, 1};
    } else if (starts_character(byte)) {
      ++cursor.column;
    }
  }

  const std::size_t first = std::max(cursor.line_start, character_start(all, start - std::min(start, context_bytes)));
  const std::size_t furthest = std::min(character_start(all, start + context_bytes), all.size());
  const std::size_t last = std::min(all.substr(0, furthest).find_first_of("\r\n", start), furthest);
  const std::string_view opening = first > cursor.line_start ? "..." : "";
  const std::string_view closing = last == all.size() || all[last] == '\r' || all[last] == '\n' ? "" : "...";
  return {.file = name,
          .line = cursor.line,
          .column = cursor.column,
          .excerpt = fmt::format("{}{}{}", opening, all.substr(first, last - first), closing),
          .mark_start = opening.size() + start - first,
          .mark_size = std::min<std::size_t>(location.size, last - start)};
}

} // namespace rql
