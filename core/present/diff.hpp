// What a pass changed, as a unified diff of two listings.
#pragma once

#include <string>
#include <string_view>

namespace rql::present {

/// The hunks, each headed "@@ -l,n +l,n @@"; the caller adds any "---" and "+++" lines. Empty if the texts are equal.
std::string diff(std::string_view before, std::string_view after);

} // namespace rql::present
