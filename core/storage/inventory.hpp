// Finds the files of a stored stream, as they will be once any interrupted publishing is finished.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/storage/label.hpp"

namespace rql::storage {

/// How the user names a stored stream.
struct Address {
  /// The path of the stream, of its descriptor or label, of an archive ("x.old3") or of a dump.
  std::string stream;
  /// The data file, if it is not the one that the descriptor implies.
  std::optional<std::string> data = {};
};

/// A file as it was found. The path is empty if there was none.
struct Found {
  std::string path = {};
  FileId id = {};

  /// Not open if there was none. Throws if it is not the same file any more.
  File open() const;

  friend bool operator==(const Found&, const Found&) = default;
};

struct Inventory {
  /// A data file or a segment.
  struct Piece {
    Found data;
    Found corrections;

    friend bool operator==(const Piece&, const Piece&) = default;
  };

  std::string stream;
  Descriptor descriptor = {};
  /// Present only if it is about the data that was found.
  std::optional<Label> label = {};
  /// An archive that has a label needs no descriptor.
  Found descriptor_file = {};
  Found label_file = {};
  /// Where the data is or would be, without a segment's number. Empty for a stream that stores none.
  std::string data_path = {};
  Found index = {};
  Found index_corrections = {};
  /// By segment number; a plain data file is number 0.
  std::map<std::int64_t, Piece> pieces = {};
  /// The records in a segment, or 0 for a plain data file.
  std::int64_t capacity = 0;
  bool archive = false;
  /// Whether the data is a dump of a sparse stream. That has a record at every index, and yet the field of indices.
  bool is_sparse_dump = false;
  /// Why there are no pieces, if there are none.
  std::optional<Diagnostic> absence = {};

  bool has_same_files(const Inventory& other) const;
};

/// Throws if there is no descriptor, or a bad one.
Inventory take_inventory(const Address& address);

} // namespace rql::storage
