// Why a plugin failed, in its own words: a line that says what is wrong, and then any lines of advice or of traceback.
#pragma once

#include <sstream>
#include <string>
#include <vector>

namespace rql::host {

/// A longer text is abridged. This leaves room for a traceback.
inline constexpr std::size_t longest_reason = 4000;

struct Reason {
  std::string message;
  std::vector<std::string> advice;
};

inline Reason reason_in(const std::string& text) {
  Reason reason;
  std::istringstream lines(text);
  std::getline(lines, reason.message);
  for (std::string line; std::getline(lines, line);) reason.advice.push_back(line);
  return reason;
}

} // namespace rql::host
