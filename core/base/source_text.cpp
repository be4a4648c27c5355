#include "core/base/source_text.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include <fmt/core.h>

#include "core/base/origins.hpp"
#include "core/base/utf8.hpp"

namespace rql {
namespace {

constexpr std::size_t context_bytes = 100;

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

Place SourceText::place(Location location) const {
  Cursor cursor;
  return place(location, cursor);
}

Place SourceText::place(Location location, Cursor& cursor) const {
  if (origins) return origins->place(origins->spot_of(location));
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
