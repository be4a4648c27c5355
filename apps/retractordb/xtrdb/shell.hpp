// The commands of xtrdb. They act on one open table and on a buffer that holds one record.
#pragma once

#include <functional>
#include <istream>

#include "core/base/diagnostic.hpp"

namespace rql::xtrdb {

/// All that a shell can reach besides the files of streams.
struct Surroundings {
  /// Whether there are prompts, and an "ok" after each command that says nothing else.
  bool prompts = false;
  std::function<void(std::string_view)> print;
  Report report;
  std::function<void(const std::string& command)> run_command;
  /// Gives the path at which a file that the input names is to be sought.
  std::function<std::string(const std::string& path)> locate = [](const std::string& path) { return path; };
};

/// Carries out commands until `quit` or the end of the input. One that fails is reported, and the next follows.
void run_shell(std::istream& input, const Surroundings& surroundings);

} // namespace rql::xtrdb
