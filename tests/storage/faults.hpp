// Makes something go wrong at a chosen one of the system calls with which storage changes files.
#pragma once

#include <functional>

namespace rql::test {

enum class Mishap {
  kill,      ///< SIGKILL, just before the call or half way through a write.
  full_disk, ///< From that call on, whatever needs room fails. The first write gets half way.
};

enum class Ending { untouched, killed, reported, unreported };

/// Runs `work` in a child process, with the mishap at the call numbered `call`, from 0.
Ending run_with(Mishap mishap, int call, const std::function<void()>& work);

} // namespace rql::test
