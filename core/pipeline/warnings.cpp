#include "core/pipeline/warnings.hpp"

namespace rql::pipeline {

void with_report(const Deployment& deployment, const Report& report, const std::function<void(const Report&)>& work) {
  if (!deployment.warnings_are_errors()) return work(report);
  std::vector<Diagnostic> errors;
  const Report strict = [&](const Diagnostic& diagnostic) {
    if (diagnostic.severity != Severity::warning) return report(diagnostic);
    errors.emplace_back(diagnostic).severity = Severity::error;
  };
  Fault fault = Fault::plan;
  try {
    work(strict);
    if (errors.empty()) return;
    errors.back().help.emplace_back("warnings have been made errors");
  } catch (const Error& error) {
    fault = error.fault();
    errors.insert(errors.end(), error.diagnostics().begin(), error.diagnostics().end());
  }
  throw Error(fault, std::move(errors));
}

} // namespace rql::pipeline
