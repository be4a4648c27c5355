#include "tests/support/sandbox.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace rql::test {
namespace {

namespace fs = std::filesystem;

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  REQUIRE_MESSAGE(file.is_open(), "cannot open ", path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

} // namespace

std::string build_path(std::string_view relative) {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
}

std::string source_path(std::string_view relative) { return fs::canonical(build_path("tests/source")) / relative; }

Sandbox::Sandbox() : root_(fs::temp_directory_path() / "rql-test-XXXXXX") {
  REQUIRE(mkdtemp(root_.data()) != nullptr);
  fs::create_directory(path());
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Sandbox::path(std::string_view relative) const { return fs::path(root_) / "work" / relative; }

void Sandbox::write(std::string_view relative, std::string_view content) const {
  fs::create_directories(fs::path(path(relative)).parent_path());
  std::ofstream(path(relative), std::ios::binary) << content;
}

std::string Sandbox::read(std::string_view relative) const { return read_file(path(relative)); }

bool Sandbox::exists(std::string_view relative) const { return fs::exists(path(relative)); }

Outcome Sandbox::run(std::string_view command) const {
  const std::string script = "cd \"$1/work\"; exec </dev/null >../out 2>../err; PATH=\"$2:$PATH\"\n"
                             "unset RQL_PIPELINE RQL_LOG RDB_NAMESPACE XRETRACTOR_SERVICE\n"
                             "export XDG_CONFIG_HOME=\"$1\" TMPDIR=\"$1\"; set --\n" +
                             std::string(command);
  const std::string programs = build_path("bin");
  const char* arguments[] = {"bash", "-c", script.c_str(), "bash", root_.c_str(), programs.c_str(), nullptr};
  pid_t child = 0;
  REQUIRE(posix_spawnp(&child, "bash", nullptr, nullptr, const_cast<char**>(arguments), environ) == 0);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return {code, read_file(root_ + "/out"), read_file(root_ + "/err")};
}

std::string Sandbox::output(std::string_view command) const {
  // The trap ends a subshell too, and says which command it was. 141 is SIGPIPE, from a reader that has had enough.
  const std::string strict = R"(set -o pipefail -o errtrace
    give_up() { [ $1 = 0 ] || [ $1 = 141 ] || { echo "status $1 from: $2" >&2; exit $1; }; }
    trap 'give_up $? "$BASH_COMMAND"' ERR
  )";
  Outcome outcome = run(strict + std::string(command) + "\ngive_up $? 'the last command'");
  REQUIRE_MESSAGE(outcome.code == 0, std::string(command), "\n", outcome.err);
  return std::move(outcome.out);
}

} // namespace rql::test
