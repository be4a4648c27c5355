#include "core/base/installation.hpp"

#include <utility>

namespace rql {
namespace {

std::string& given_prefix() {
  static std::string prefix;
  return prefix;
}

} // namespace

void set_installation_prefix(std::string prefix) { given_prefix() = std::move(prefix); }
const std::string& installation_prefix() { return given_prefix(); }

} // namespace rql
