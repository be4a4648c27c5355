// What the server needs to know of a query's text without compiling it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/source_text.hpp"

namespace rql::server {

/// Goes before each ad hoc statement. The first line break may be taken by a backslash at the end of a comment.
inline constexpr std::string_view statement_separator = "\n\n";

/// From the first word of each statement to its last, in order.
std::vector<Location> statements_in(std::string_view text);

/// Whether there is nothing but white space and comments.
bool is_empty_plan(std::string_view text);

struct AdHocStatement {
  bool declares = false;
  /// The name after STREAM; empty for a rule.
  std::string stream = {};
};

/// Throws an ipc::Failure unless the text is one statement of a kind that a client may add. Whether it is well formed
/// is for the parser to say.
AdHocStatement examine_ad_hoc(std::string_view text);

/// What a client is told of an error from compiling its statement, which came after this many lines of other text.
std::string compile_failure(const Error& error, std::int64_t lines_before);

} // namespace rql::server
