// A test lies one folder down in the build tree, as the programs do, and so finds the plugins in the same way.
#include "core/base/installation.hpp"

#include <filesystem>

namespace {

[[gnu::constructor]] void find_installation() {
  rql::set_installation_prefix(std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path());
}

} // namespace
