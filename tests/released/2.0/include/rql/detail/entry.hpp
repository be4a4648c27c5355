// The entry point of a C++ plugin. RQL_PASS, RQL_FUNCTION and RQL_SOURCE each enlist one contribution to it.
//
// All state in the SDK is hidden. g++ would otherwise make it one object for the whole process, shared by every plugin
// that was built without rql_add_plugin's list of exports.
#pragma once

#include <exception>
#include <string>
#include <utility>
#include <vector>

#include <rql/abi/plugin.h>

namespace rql::detail {

/// Calls `body`, and hands the reason to `on_failure` if it throws: no exception may cross into the host.
template <class Body, class OnFailure>
auto guarded(Body body, OnFailure on_failure) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception& error) {
    return on_failure(error.what());
  } catch (...) {
    return on_failure("it threw something that is not a std::exception");
  }
}

/// A list in the form that descriptors use, always ending with a null pointer.
template <class T>
class TerminatedList {
public:
  void add(const T* item) { items_.insert(items_.end() - 1, item); }
  const T* const* data() const { return items_.data(); }

private:
  std::vector<const T*> items_{nullptr};
};

struct Library {
  RqlPlugin descriptor{RQL_PLUGIN_HEADER, nullptr, nullptr, nullptr, nullptr,
                       nullptr,           nullptr, nullptr, nullptr, nullptr};
  TerminatedList<RqlPass> passes;
  TerminatedList<RqlFunction> functions;
  TerminatedList<RqlSource> sources;
  TerminatedList<RqlWriter> writers;
  std::string failure;
  bool has_started = false;
};

/// Only enlisting happens while the library loads. The author's code runs later, where an exception can be reported.
struct Contribution {
  explicit Contribution(void (*describe)(Library&)) noexcept : describe(describe) {
    *last = this;
    last = &next;
  }

  void (*describe)(Library&);
  Contribution* next = nullptr;

  [[gnu::visibility("hidden")]] static inline Contribution* first = nullptr;
  [[gnu::visibility("hidden")]] static inline Contribution** last = &first;
};

[[gnu::visibility("hidden")]] inline const RqlPlugin* start() {
  static Library library;
  if (std::exchange(library.has_started, true)) return &library.descriptor;
  guarded(
      [] {
        for (const Contribution* each = Contribution::first; each != nullptr; each = each->next)
          each->describe(library);
        library.descriptor.passes = library.passes.data();
        library.descriptor.functions = library.functions.data();
        library.descriptor.sources = library.sources.data();
        library.descriptor.writers = library.writers.data();
      },
      [](const char* reason) { library.descriptor.failure = library.failure.assign(reason).c_str(); });
  return &library.descriptor;
}

} // namespace rql::detail

RQL_EXPORT __attribute__((used)) inline const RqlPlugin* rql_plugin() { return rql::detail::start(); }

#define RQL_DETAIL_JOIN(a, b) a##b
#define RQL_DETAIL_UNIQUE(prefix, number) RQL_DETAIL_JOIN(prefix, number)

/// Enlists a lambda that takes the Library.
#define RQL_DETAIL_CONTRIBUTE(...)                                                                                     \
  static ::rql::detail::Contribution RQL_DETAIL_UNIQUE(rql_contribution_, __COUNTER__){__VA_ARGS__};

/// States the version of the library that holds it, as in RQL_PLUGIN_VERSION("1.2.0").
#define RQL_PLUGIN_VERSION(text)                                                                                       \
  RQL_DETAIL_CONTRIBUTE([](::rql::detail::Library& library) { library.descriptor.version = "" text; })
