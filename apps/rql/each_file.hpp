// rql run --each: one plan on many files, several at a time.
#pragma once

#include "core/run/exporting.hpp"
#include "core/run/printing.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::cli {

struct EachFile {
  /// Each is STREAM=PATTERN, for one and the same stream.
  std::vector<std::string> patterns;
  std::string query;
  /// In the paths of these two, `{}` stands for the stem of each file.
  syntax::Overrides overrides;
  std::vector<run::ExportOrder> exported;
  std::vector<std::string> printed;
  run::PrintStyle style;
  run::Shaping shaping;
  /// Its threads are divided among the files. Nothing is stored, whatever it says.
  run::Options options;
};

/// A file that fails is reported, and the others go on. It then throws Error at the end, once their results are
/// written.
void run_on_each_file(const EachFile& task, const pipeline::Deployment& deployment);

} // namespace rql::cli
