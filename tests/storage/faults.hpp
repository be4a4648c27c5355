// Makes something go wrong at a chosen one of the system calls with which storage changes files.
#pragma once

#include <functional>
#include <string>

namespace rql::test {

enum class Mishap {
  kill,      ///< SIGKILL, just before the call or half way through a write.
  full_disk, ///< From that call on, whatever needs room fails. The first write gets half way.
};

enum class Ending { untouched, killed, reported, unreported };

/// Runs `work` in a child process, with the mishap at the call numbered `call`, from 0.
Ending run_with(Mishap mishap, int call, const std::function<void()>& work);

/// Runs `work` as if on a file system that takes "v" and "V" for one name, as exFAT does.
void ignoring_case(const std::function<void()>& work);

/// Runs `work` as on a network file system whose server is full: a write succeeds, and closing its file fails.
void with_failing_close(const std::function<void()>& work);

/// Runs `work`, and gives a letter for each call that it makes to flush (f), delete (d) or rename (r) a file of this
/// name.
std::string calls_on(const std::string& name, const std::function<void()>& work);

} // namespace rql::test
