// Deleting the files of DISPOSABLE sources.
#pragma once

#include <vector>

#include "core/run/computation.hpp"
#include "core/storage/file.hpp"

namespace rql::run {

class Disposal {
public:
  /// Notes which files they are, so it must come before they are opened.
  explicit Disposal(const plan::Plan& plan);

  /// Deletes each that the run has read to its end, if its path still leads to what was read. Tells of the others.
  void delete_those_read(const Computation& computation, const Report& report) const;
  /// Deletes whatever regular file is at each path, as RetractorDB does.
  void delete_all(const Sources& sources) const;

private:
  struct Disposable {
    engine::StreamId stream;
    std::string path;
    storage::FileStatus status;
  };

  std::vector<Disposable> files_;
};

bool has_disposable_source(const plan::Plan& plan);

} // namespace rql::run
