// Any text is a script that xtrdb carries out or reports on. It runs no commands here, and has only a scratch folder.
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "apps/retractordb/xtrdb/shell.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string folder = std::filesystem::temp_directory_path() / "rql-fuzz-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) std::abort();
  const auto within_folder = [&](std::string path) {
    std::erase(path, '/');
    std::erase(path, '\0');
    return folder + "/_" + path;
  };
  std::istringstream script(std::string(data, data + size));
  rql::xtrdb::run_shell(script, {.print = [](std::string_view) {},
                                 .report = [](const rql::Diagnostic&) {},
                                 .run_command = [](const std::string&) {},
                                 .locate = within_folder});
  std::filesystem::remove_all(folder);
  return 0;
}
