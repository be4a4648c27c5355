// The edge of the C interface: arguments are checked on their way in, and exceptions become messages on their way out.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <string>

#include <rql/librql.h>

#include "core/base/diagnostic.hpp"

/// Marks a function that only the Python package calls, and that may therefore change with any release.
#define RQL_FOR_PYTHON extern "C" [[gnu::visibility("default")]]

struct RqlMessages {
  /// The threads of a run add to the list.
  std::mutex mutex;
  std::deque<rql::Diagnostic> waiting;
  /// The one that was last handed out.
  std::string text;
  std::string json;
  RqlMessage current{};
};

namespace rql::api {

/// Does nothing if there is no list.
void add_message(RqlMessages* messages, const Diagnostic& diagnostic);
Report report_to(RqlMessages* messages);

/// Adds what is being thrown to the list.
void add_failure(RqlMessages* messages) noexcept;

/// Gives what the work does, or `failed` if it throws.
template <class Result, class Work>
Result attempt(RqlMessages* messages, Result failed, Work work) noexcept {
  try {
    return work();
  } catch (...) {
    add_failure(messages);
    return failed;
  }
}

/// Throws Error(Fault::usage) for a null pointer.
template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) throw Error(Fault::usage, std::string("librql was given NULL for ") + what);
  return pointer;
}

/// A caller's options, with zero for the members that its release of the header did not have.
template <class Options>
Options completed(const Options* given) {
  Options options{};
  if (given == nullptr) return options;
  if (given->size < sizeof given->size) throw Error(Fault::usage, "the options' 'size' is not set");
  const auto* const bytes = reinterpret_cast<const unsigned char*>(given);
  const std::size_t known = std::min(given->size, sizeof options);
  if (std::any_of(bytes + known, bytes + given->size, [](unsigned char byte) { return byte != 0; }))
    throw Error(Fault::usage, "an option was set that this release of librql does not have");
  std::memcpy(&options, given, known);
  return options;
}

} // namespace rql::api
