#include "apps/rql/handover.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "core/base/installation.hpp"
#include "core/base/limits.hpp"
#include "core/host/python.hpp"
#include "core/host/readers.hpp"
#include "core/host/writers.hpp"
#include "core/run/sources.hpp"

namespace rql::cli {
namespace {

struct Handover {
  /// Empty if Python is running the command already.
  std::span<const char* const> arguments;
  std::atomic<bool> is_possible = true;
  std::atomic<bool> is_wanted = false;
  /// The plugin that asked first, and how many texts had been shown by then.
  std::string plugin;
  std::int64_t shown = 0;
  /// What was read from each inherited pipe.
  std::map<int, std::string> piped;
};

Handover& handover() {
  static Handover state;
  return state;
}

std::string python_program() {
  const char* const chosen = std::getenv("RQL_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : "python3";
}

/// A file of this installation's own package, whatever other one that Python may have.
std::string python_script(std::string_view name) {
  const std::string in_build_tree = fmt::format("{}/python/rql/{}", installation_prefix(), name);
  std::error_code ignored;
  return std::filesystem::exists(in_build_tree, ignored)
             ? in_build_tree
             : fmt::format("{}/lib/python3/dist-packages/rql/{}", installation_prefix(), name);
}

std::vector<char*> argument_vector(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

void ask_for_python(const char* path, const RqlPlugin** /*plugin*/, char* text, std::size_t room) {
  std::snprintf(text, room, "%s",
                "it needs Python, and this command cannot start again there: it is running, or has read a FIFO\n"
                "start the command as 'python3 -m rql'");
  Handover& state = handover();
  if (!state.is_possible || state.is_wanted.exchange(true)) return;
  state.plugin = path;
  state.shown = texts_shown();
  leave_out_texts(std::numeric_limits<std::int64_t>::max());
}

/// This takes no handover, so a misspelt name gets its usual message where there is no Python.
void ask_python_for_bundle(const char* name, char* text, std::size_t room) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> answer(::fdopen(ends[0], "r"), std::fclose);
  std::vector<std::string> words{python_program(), python_script("_bundles.py"), name};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int failure =
      ::posix_spawnp(&child, words[0].c_str(), &actions, nullptr, argument_vector(words).data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  if (failure != 0) return;
  if (answer) text[std::fread(text, 1, room - 1, answer.get())] = '\0';
  ::waitpid(child, nullptr, 0);
}

/// The descriptor that a path stands for, or -1.
int inherited_descriptor(std::string_view path) {
  if (path == "-" || path == "/dev/stdin") return STDIN_FILENO;
  int descriptor = -1;
  if (path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/"))
    std::from_chars(path.data() + path.rfind('/') + 1, path.data() + path.size(), descriptor);
  return descriptor;
}

void refill(int descriptor, const std::string& text) {
  const int memory = ::memfd_create("rql", MFD_CLOEXEC);
  if (memory < 0 || ::pwrite(memory, text.data(), text.size(), 0) != std::ssize(text) || ::dup2(memory, descriptor) < 0)
    throw io_error("keep for Python", "a pipe's text");
}

/// The core reads these files by itself, so one that is a pipe is put into memory before it does.
void keep_piped_options(std::span<const char* const> arguments) {
  for (std::size_t i = 1; i < arguments.size(); ++i)
    for (const std::string option : {"--pipeline", "--common"}) {
      std::string path = arguments[i];
      if (path.starts_with(option + '=')) {
        path.erase(0, option.size() + 1);
      } else if (arguments[i - 1] != option) {
        continue;
      }
      if (std::error_code ignored; !std::filesystem::is_fifo(path, ignored)) continue;
      if (const int descriptor = inherited_descriptor(path); descriptor >= 0) {
        refill(descriptor, SourceText::read(path, limits::query_bytes).text);
      } else {
        handover().is_possible = false;
      }
    }
}

} // namespace

void prepare_handover(std::span<const char* const> arguments) {
  handover().arguments = arguments;
  keep_piped_options(arguments);
  host::set_python({ask_for_python, ask_python_for_bundle});
}

void hand_over_if_wanted() {
  const Handover& state = handover();
  if (!state.is_wanted) return;
  leave_out_texts(0);
  for (const auto& [descriptor, text] : state.piped) refill(descriptor, text);
  std::vector<std::string> words{python_program(), python_script("_handover.py"), std::to_string(state.shown)};
  words.insert(words.end(), state.arguments.begin() + 1, state.arguments.end());
  ::execvp(words[0].c_str(), argument_vector(words).data());
  throw Error(Fault::configuration,
              fmt::format("the plugin '{}' needs Python, and '{}' cannot be started: {}", state.plugin, words[0],
                          std::generic_category().message(errno)),
              {}, {"set RQL_PYTHON to a Python of 3.10 or later that has NumPy"});
}

void keep_for_handover(const std::string& path, const SourceText& source) {
  Handover& state = handover();
  if (state.arguments.empty()) return;
  if (const int descriptor = inherited_descriptor(path); descriptor >= 0) {
    state.piped.emplace(descriptor, source.text);
  } else if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    state.is_possible = false;
  }
}

void settle_handover(const pipeline::Deployment& deployment, const plan::Plan& plan,
                     const std::vector<std::string>& read, const std::vector<run::ExportOrder>& exported) {
  const auto load = [](const auto* format) {
    if (format != nullptr && host::is_in_python(format->library)) format->descriptor();
  };
  // A reader that WITH names was loaded when its options were checked.
  for (const plan::NodeId source : run::declarations(plan))
    if (const host::Declaration declaration = host::declaration_of(plan, source); declaration.format().empty())
      load(deployment.readers().find(declaration.path));
  for (const std::string& path : read) load(deployment.readers().find(path));
  for (const run::ExportOrder& order : exported) load(deployment.writers().find(order.path));
  if (handover().is_wanted) throw Error(Fault::configuration, "the command needs Python");
  handover().is_possible = false;
}

} // namespace rql::cli
