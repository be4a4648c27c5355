// The way from the C++ wrapper to the host's table.
#pragma once

#include <string_view>

#include <rql/abi/pass.h>

namespace rql::detail {

/// Unwinds a pass that the host has stopped. It is no std::exception, so that an author's handlers let it by.
struct Stopped {};

struct PassRun {
  const RqlHost* host = nullptr;
  RqlPlan* plan = nullptr;
};

/// A thread runs one pass at a time, so a node needs to be no more than its handle.
[[gnu::visibility("hidden")]] inline constinit thread_local PassRun current_run;

template <class Slot, class... Arguments>
void call(Slot RqlHost::* slot, Arguments... arguments) {
  const PassRun run = current_run;
  if (run.host == nullptr || (run.host->*slot)(run.plan, arguments...) != RQL_OK) throw Stopped{};
}

/// Calls a slot whose last parameter receives the result.
template <class Result, class Slot, class... Arguments>
Result ask(Slot RqlHost::* slot, Arguments... arguments) {
  Result result{};
  call(slot, arguments..., &result);
  return result;
}

inline RqlText to_abi(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view from_abi(RqlText text) { return {text.data, text.size}; }

/// Ends the pass for a fault of its own.
[[noreturn]] inline void fail(std::string_view reason) {
  call(&RqlHost::fail, to_abi(reason));
  throw Stopped{};
}

} // namespace rql::detail
