// What the host's sides of readers and of writers share.
#pragma once

#include <rql/abi/source.h>

#include "core/base/diagnostic.hpp"
#include "core/value/records.hpp"

namespace rql::host {

/// A schema as the C interface gives it: slot by slot, an array `a` being a_0, a_1 and so on.
class SlotList {
public:
  explicit SlotList(const value::Schema& schema);
  SlotList(const SlotList&) = delete;
  SlotList& operator=(const SlotList&) = delete;

  const RqlSlot* data() const { return slots_.data(); }
  std::size_t size() const { return slots_.size(); }
  const std::string& name(std::size_t slot) const { return names_[slot]; }

private:
  std::vector<std::string> names_;
  std::vector<RqlSlot> slots_;
};

/// An error in `path`, unless the problem names another file.
Diagnostic to_diagnostic(const RqlProblem& problem, const std::string& path);

} // namespace rql::host
