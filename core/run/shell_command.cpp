#include "core/run/shell_command.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/core.h>

#include "core/present/printable.hpp"

namespace rql::run {
namespace {

constexpr std::string_view field_prefix = "RQL_FIELD_";
/// The system refuses to start a command whose environment is too large.
constexpr std::size_t most_fields_given = 1024;
constexpr std::size_t most_bytes_given = std::size_t{64} << 10;

std::vector<std::string> variables_of(const Firing& firing) {
  std::vector<std::string> variables{
      fmt::format("RQL_RULE={}", firing.rule), fmt::format("RQL_STREAM={}", firing.stream),
      fmt::format("RQL_INDEX={}", firing.index), fmt::format("RQL_TIME={}", firing.seconds)};
  const std::byte* bytes = firing.record.bytes;
  std::size_t room = most_bytes_given;
  for (std::size_t slot = 0; slot < std::min(firing.schema.size(), most_fields_given); ++slot) {
    const value::Field& field = firing.schema[slot];
    const bool is_null = firing.record.valid != nullptr && firing.record.valid[slot] == 0;
    const std::string text = is_null ? "" : present::decimal_text(value::load(bytes, field.shape));
    bytes += field.shape.bytes();
    if (field.name.size() + text.size() > room) continue;
    room -= field.name.size() + text.size();
    std::string name = field.name;
    std::ranges::replace(name, '$', '_');
    variables.push_back(fmt::format("{}{}={}", field_prefix, name, text));
    variables.push_back(fmt::format("{}{}={}", field_prefix, slot, text));
  }
  return variables;
}

/// Leaves out what another run has told this one, if this one is itself a rule's command.
std::vector<char*> environment_with(std::vector<std::string>& variables) {
  std::vector<char*> environment;
  for (char** inherited = environ; inherited != nullptr && *inherited != nullptr; ++inherited) {
    const auto is_named = [&](std::string_view start) { return std::string_view(*inherited).starts_with(start); };
    if (std::ranges::none_of(
            std::array<std::string_view, 5>{"RQL_RULE=", "RQL_STREAM=", "RQL_INDEX=", "RQL_TIME=", field_prefix},
            is_named))
      environment.push_back(*inherited);
  }
  for (std::string& variable : variables) environment.push_back(variable.data());
  environment.push_back(nullptr);
  return environment;
}

} // namespace

std::string run_in_shell(std::string command, const Firing& firing, bool shares_input) {
  std::vector<std::string> variables = variables_of(firing);
  const std::vector<char*> environment = environment_with(variables);
  std::string shell = "sh";
  std::string flag = "-c";
  char* const arguments[] = {shell.data(), flag.data(), command.data(), nullptr};

  posix_spawnattr_t attributes;
  sigset_t perhaps_ignored;
  ::sigemptyset(&perhaps_ignored);
  ::sigaddset(&perhaps_ignored, SIGXFSZ);
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &perhaps_ignored);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  if (!shares_input) ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, "/bin/sh", &files, &attributes, arguments, environment.data());
  ::posix_spawn_file_actions_destroy(&files);
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0) return fmt::format("could not be started: {}", std::strerror(error));

  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("failed with exit code {}", WEXITSTATUS(status));
}

} // namespace rql::run
