#include "apps/rql/progress_bar.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "apps/common/console.hpp"

namespace rql::cli {
namespace {

constexpr std::size_t bar_columns = 30;
constexpr std::string_view erase_line = "\r\x1b[K";

std::string clock_face(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(seconds, 1e18));
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

} // namespace

bool ProgressBar::is_possible(bool printing) {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && !diagnostics_are_json() && !(printing && ::isatty(STDOUT_FILENO) != 0) &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void ProgressBar::show(double stream_seconds, std::optional<double> share) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now < next_) return;
  next_ = now + std::chrono::milliseconds(100);
  std::string line = "stream time " + clock_face(stream_seconds);
  if (share && *share > 0) {
    const double done = std::min(*share, 1.0);
    const double left = std::chrono::duration<double>(now - start_).count() * (1 - done) / done;
    std::string bar(static_cast<std::size_t>(done * bar_columns), '=');
    bar.resize(bar_columns, ' ');
    line = fmt::format("[{}] {:3}%  {}, {} left", bar, static_cast<int>(100 * done), line, clock_face(left + 0.999));
  }
  print_aside(std::string(erase_line) + line.substr(0, 79));
  shown_ = true;
}

void ProgressBar::clear() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(shown_, false)) print_aside(erase_line);
}

} // namespace rql::cli
