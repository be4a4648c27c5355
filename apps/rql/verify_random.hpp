// `rql verify --random`: the search, what it covered, and its counterexample.
#pragma once

#include "apps/verify/random/search.hpp"

namespace rql::cli {

/// Throws an Error if there is a counterexample, after writing it into the folder `keep`, if that is given. `options`
/// are those that the command which reproduces it needs. If `is_strict`, what it left untried is an error too.
void verify_at_random(check::Deployments& deployments, check::Search wanted, const std::optional<std::string>& keep,
                      const std::string& options, bool is_strict);

/// As one word for a shell.
std::string shell_word(const std::string& text);

} // namespace rql::cli
