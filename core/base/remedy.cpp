#include "core/base/remedy.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace rql {

Diagnostic worded(Diagnostic diagnostic, Wording wording) {
  for (const Remedy& remedy : std::exchange(diagnostic.remedies, {})) {
    const auto found = std::ranges::find(wording, remedy.request, &OptionName::request);
    if (found == wording.end()) continue;
    const std::string spelled = fmt::format(fmt::runtime(found->text), remedy.subject);
    diagnostic.help.push_back(fmt::format(fmt::runtime(remedy.sentence), spelled));
  }
  return diagnostic;
}

} // namespace rql
