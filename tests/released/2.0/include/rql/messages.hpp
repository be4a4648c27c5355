// Errors, warnings and notes, which the host shows with the source line of a node. Each {} takes the next value.
#pragma once

#include <rql/format.hpp>
#include <rql/node.hpp>

namespace rql {

/// The message that was just given, to which lines of advice can be added.
class Message {
public:
  Message(RqlSeverity severity, Node at, std::string_view text) {
    detail::call(&RqlHost::diagnose, severity, at.handle(), detail::to_abi(text));
  }

  template <class... Values>
  Message help(std::string_view pattern, const Values&... values) const {
    return {RQL_HELP, Node(), format(pattern, values...)};
  }

  /// Adds "did you mean 'NAME'?", unless the name is empty.
  Message suggest(std::string_view name) const { return name.empty() ? *this : help("did you mean '{}'?", name); }
};

/// Fails the compilation once the pass returns, so that the pass can go on to find more errors.
template <class... Values>
Message error(Node at, std::string_view pattern, const Values&... values) {
  return {RQL_ERROR, at, format(pattern, values...)};
}

template <class... Values>
Message warning(Node at, std::string_view pattern, const Values&... values) {
  return {RQL_WARNING, at, format(pattern, values...)};
}

template <class... Values>
Message note(Node at, std::string_view pattern, const Values&... values) {
  return {RQL_NOTE, at, format(pattern, values...)};
}

/// Says what an optimisation did, or why it did not act. `rql explain` shows it.
template <class... Values>
void remark(Node at, std::string_view pattern, const Values&... values) {
  Message(RQL_REMARK, at, format(pattern, values...));
}

} // namespace rql
