#include "core/base/source_text.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include <fmt/core.h>

#include "core/base/utf8.hpp"

namespace rql {
namespace {

constexpr std::size_t context_bytes = 100;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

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
  const std::string_view all = text;
  const std::size_t start = std::min<std::size_t>(location.offset, all.size());
  const std::string_view before = all.substr(0, start);
  std::size_t line_start = before.rfind('\n') + 1;
  if (line_start == 0 && before.starts_with(byte_order_mark)) line_start = byte_order_mark.size();
  const std::size_t line_end = std::min(all.find_first_of("\r\n", start), all.size());

  const std::size_t first = std::max(line_start, character_start(all, start - std::min(start, context_bytes)));
  const std::size_t last = std::min(line_end, character_start(all, start + context_bytes));
  const std::string_view opening = first > line_start ? "..." : "";
  return {.file = name,
          .line = 1 + std::count(before.begin(), before.end(), '\n'),
          .column = 1 + static_cast<std::int64_t>(character_count(before.substr(line_start))),
          .excerpt = fmt::format("{}{}{}", opening, all.substr(first, last - first), last < line_end ? "..." : ""),
          .mark_start = opening.size() + start - first,
          .mark_size = std::min<std::size_t>(location.size, last - start)};
}

} // namespace rql
