#include "apps/common/process.hpp"

#include <csignal>
#include <filesystem>

#include <sys/resource.h>

#include "apps/common/plugin_watch.hpp"
#include "core/base/installation.hpp"
#include "core/run/sources.hpp"

namespace rql::cli {

void set_up_process() {
  if (installation_prefix().empty())
    set_installation_prefix(std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path());
  watch_plugins();
  // Unlike SIG_IGN, a handler is not passed on to the commands that rules run.
  std::signal(SIGXFSZ, [](int) {});
}

void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void allow_open_files_for(const plan::Plan& plan) {
  constexpr std::size_t sources_within_the_usual_limit = 256;
  if (run::declarations(plan).size() > sources_within_the_usual_limit) allow_many_open_files();
}

} // namespace rql::cli
