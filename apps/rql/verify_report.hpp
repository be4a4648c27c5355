// What `rql verify` says of its findings.
#pragma once

#include "apps/verify/examination.hpp"

namespace rql::cli {

/// Prints a line for each optional part, or only for those that are to blame. Gives an error for each fault.
std::vector<Diagnostic> show_findings(const check::Findings& findings, check::Deployments& deployments,
                                      const plan::Plan& plan, bool only_faults);

/// The line that says how far an inexact part moved the results.
void show_deviation(const std::string& part, const check::Deviation& deviation);

/// The closing line, if there was no fault.
void show_success(bool some_values_moved);

/// Prints users' text as one harmless line.
void print_line(const std::string& text);

/// Throws an Error if one of these functions breaks a law of its form.
void check_laws(const pipeline::Deployment& deployment, const std::set<std::string>& functions);

} // namespace rql::cli
