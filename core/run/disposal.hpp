// The sink that takes no records, and at a clean end deletes the files of DISPOSABLE sources.
#pragma once

#include <vector>

#include "core/run/computation.hpp"
#include "core/storage/file.hpp"

namespace rql::run {

class Disposal final : public Sink {
public:
  /// Notes which files they are, so it must come before they are opened. Keeps references to the options and the
  /// report.
  Disposal(const plan::Plan& plan, const Options& options, const Report& report);

  std::vector<Subscription> subscriptions() const override { return {}; }
  void open(const Computation& computation) override { computation_ = &computation; }
  bool needs_order() const override { return false; }
  /// Deletes each that the run has read to its end, if its path still leads to what was read. Tells of the others.
  void commit(Summary& summary) override;

private:
  struct Disposable {
    engine::StreamId stream;
    std::string path;
    storage::FileStatus status;
  };

  const Options& options_;
  const Report& report_;
  const Computation* computation_ = nullptr;
  std::vector<Disposable> files_;
};

bool has_disposable_source(const plan::Plan& plan);

} // namespace rql::run
