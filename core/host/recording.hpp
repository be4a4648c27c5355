// A file opened through a source reader.
#pragma once

#include <memory>
#include <optional>

#include <rql/fraction.hpp>

#include "core/base/diagnostic.hpp"
#include "core/host/readers.hpp"
#include "core/value/records.hpp"

namespace rql::host {

/// The parts of a DECLARE that a reader needs, or that a file's header suggests.
struct Declaration {
  std::string stream;
  value::Schema schema;
  /// 0 if a header does not give one.
  Fraction interval;
  std::string path;
  /// What follows the path, as in " ONESHOT".
  std::string options = {};

  /// The statement, on one line.
  std::string to_string() const;
};

/// The declaration that suits a file, with names made from its own. Throws Error.
Declaration describe(const Reader& reader, const std::string& path);

/// One thread uses it at a time. Threads that want different stretches each open their own.
class Recording {
public:
  /// Throws Error if the file cannot be read, or if its header contradicts the declaration. A bad value goes to
  /// `on_bad_value` and reads as NULL, unless that throws. If it is empty, a bad value throws Error(Fault::run).
  Recording(const Reader& reader, const Declaration& declaration, Report on_bad_value = {});
  Recording(Recording&&) noexcept;
  ~Recording();

  /// The number of records, if the header gives it.
  std::optional<std::int64_t> size() const;

  /// The paths of the files that the reader uses besides the declared one.
  std::vector<std::string> other_files() const;

  /// Describes a declared field that bears the name of another slot than the one that it reads.
  std::optional<Diagnostic> misplaced_field() const;

  /// Whether seek() jumps. If not, it reads its way there, from the start if that lies behind.
  bool can_jump() const;

  /// Makes `record` the next to be read. One past the end is allowed, and anything further means the same.
  void seek(std::int64_t record);

  /// The next records, `most` of them unless the file ends first. They last until the next call.
  value::Records read(std::size_t most);

private:
  class File;
  friend Declaration describe(const Reader&, const std::string&);

  std::unique_ptr<File> file_;
  std::int64_t next_ = 0;
  bool ended_ = false;
  std::vector<std::byte> bytes_;
  std::vector<std::uint8_t> valid_;
};

} // namespace rql::host
