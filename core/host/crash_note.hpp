// A plugin is native code, so it can bring the process down. This at least says which one did.
#pragma once

#include <array>
#include <csignal>
#include <string>

namespace rql::host {

/// While one exists, a fatal signal writes its text to standard error, and then takes its usual course.
class CrashNote {
public:
  explicit CrashNote(std::string text);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

private:
  static constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

  static void on_signal(int number);
  void restore_handlers() const;

  std::string text_;
  std::array<struct sigaction, fatal_signals.size()> earlier_{};
};

} // namespace rql::host
