// Text as it crosses the plugin boundary.
#pragma once

#include <string_view>

#include <rql/abi/base.h>

namespace rql::host {

inline RqlText to_abi(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view from_abi(RqlText text) { return {text.data, text.size}; }

} // namespace rql::host
