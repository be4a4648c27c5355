#include "apps/retractordb/xretractor/service_log.hpp"

#include <cstdio>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "core/present/printable.hpp"
#include "core/storage/label.hpp"

namespace rql::cli {

ServiceLog::ServiceLog(bool for_systemd) : for_systemd_(for_systemd) {
  if (for_systemd) return;
  // Anyone can make a file of this name in /tmp, and the log quotes statements.
  file_ = storage::File::attempt(storage::joined(storage::temporary_directory(), "xretractor.log"),
                                 O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  struct stat status{};
  if (::fstat(file_.handle(), &status) != 0 || status.st_uid != ::geteuid() || ::fchmod(file_.handle(), 0600) != 0)
    file_ = {};
}

void ServiceLog::write(const Diagnostic& entry) const {
  const auto [priority, letter] = entry.severity == Severity::error     ? std::pair(3, 'E')
                                  : entry.severity == Severity::warning ? std::pair(4, 'W')
                                                                        : std::pair(6, 'I');
  const std::string text = present::printable(entry.message);
  if (for_systemd_) return print_aside(fmt::format("<{}>[{}] {}\n", priority, letter, text));
  if (file_)
    ::dprintf(file_.handle(), "%s %d [%c] %s\n", storage::clock_text(std::chrono::system_clock::now()).c_str(),
              ::getpid(), letter, text.c_str());
}

} // namespace rql::cli
