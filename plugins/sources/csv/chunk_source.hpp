// Where chunks come from: a file that is parsed ahead on other threads, or a live source that is parsed as it comes.
#pragma once

#include <memory>

#include "chunk.hpp"
#include "text_input.hpp"

namespace rql::csv {

class ChunkSource {
public:
  virtual ~ChunkSource() = default;

  /// Replaces a spent chunk with the next. Fails at the end, and while a live source has no whole line.
  virtual bool next(Chunk& chunk) = 0;
  virtual bool has_ended() const = 0;

  /// Known once there has been a chunk. Its lines count from the start of the file.
  virtual const Layout& layout() const = 0;
};

/// Judges a file's layout, and passes over all that lies above its data.
Layout read_heading(TextInput& input, const SourceFile& file, const Settings& settings);

std::unique_ptr<ChunkSource> file_chunks(TextInput& input, const Table& table);
std::unique_ptr<ChunkSource> live_chunks(const SourceFile& file, const Settings& settings);

/// find_layout, for text from which the skipped lines are gone.
Layout layout_after_skipping(std::string_view text, const SourceFile& file, const Settings& settings);

} // namespace rql::csv
