// Where chunks come from: a file that is parsed ahead on other threads, or a live source that is parsed as it comes.
#pragma once

#include <memory>

#include "chunk.hpp"

namespace rql::csv {

class ChunkSource {
public:
  virtual ~ChunkSource() = default;

  /// Replaces a spent chunk with the next. Fails at the end, and while a live source has no whole line.
  virtual bool next(Chunk& chunk) = 0;
  virtual bool has_ended() const = 0;

  /// That of a live source is known once there has been a chunk. Its lines count from the start of the file.
  virtual const Layout& layout() const = 0;
};

/// Throws SourceError.
std::unique_ptr<ChunkSource> open_chunks(const SourceFile& file, const Settings& settings);

} // namespace rql::csv
