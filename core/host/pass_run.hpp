// Running one pass over a plan, through the C table.
#pragma once

#include <map>
#include <string>

#include <rql/abi/pass.h>

#include "core/base/diagnostic.hpp"
#include "core/host/extensions.hpp"
#include "core/host/options.hpp"
#include "core/plan/plan.hpp"

namespace rql::host {

class ColumnCalls;
class Functions;

using Switches = std::map<std::string, bool, std::less<>>;

struct PassEnvironment {
  const Functions& functions;
  /// The file that the pass came from, for blaming it.
  std::string library;
  /// Every option that the pass declares, with defaults filled in.
  const Options& options;
  const Switches& switches;
  Report report;
  Extensions& extensions;
  /// Null unless the plan is one of columns.
  ColumnCalls* column_calls = nullptr;
  /// Takes the pass's remarks, if anyone wants them.
  std::function<void(Location, std::string_view)> on_remark = {};
  /// Told each pattern that the pass looks for, if anyone wants to know.
  std::function<void(std::string_view)> on_pattern = {};
  /// If set, a fault of the pass itself is put here instead of failing the compilation.
  std::string* fault = nullptr;
};

/// Throws an Error with all the errors that the pass reported, or with one that names the pass if it threw or misused
/// the table.
void run_pass(const RqlPass& pass, plan::Plan& plan, const PassEnvironment& environment);

} // namespace rql::host
