// The log of `xretractor`: $TMPDIR/xretractor.log, or standard error in the form that systemd's journal reads.
#pragma once

#include "core/base/diagnostic.hpp"
#include "core/storage/file.hpp"

namespace rql::cli {

class ServiceLog {
public:
  /// A log file that cannot be had is no reason not to run.
  explicit ServiceLog(bool for_systemd);

  /// Any thread may call this.
  void write(const Diagnostic& entry) const;

private:
  bool for_systemd_;
  storage::File file_;
};

} // namespace rql::cli
