#include "apps/librql/boundary.hpp"

#include <new>

#include "core/base/remedy.hpp"
#include "core/present/diagnostics.hpp"

namespace rql::api {
namespace {

/// As Python spells them. The members of the C options have much the same names.
constexpr OptionName parameter_names[] = {
    {Request::overwrite, "overwrite=True"},
    {Request::append, "append=True"},
    {Request::storage_directory, "storage="},
    {Request::data_file, "data='{}'"},
    {Request::source_file, "files={{'{}': PATH}}"},
    {Request::bad_values_as_null, "on_bad_value='null'"},
    {Request::allow_system, "allow_system=True"},
    {Request::duration, "duration="},
    {Request::loop, "loop=True"},
    {Request::plugin, "plugins="},
};

const char* severity_name(Severity severity) {
  switch (severity) {
  case Severity::error: return "error";
  case Severity::warning: return "warning";
  case Severity::note: break;
  }
  return "note";
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Fault::run, "out of memory"};
  } catch (const std::exception& error) {
    return {Fault::run, std::string("internal error: ") + error.what()};
  }
}

} // namespace

void add_message(RqlMessages* messages, const Diagnostic& diagnostic) {
  if (messages == nullptr) return;
  const std::lock_guard lock(messages->mutex);
  messages->waiting.push_back(worded(diagnostic, parameter_names));
}

Report report_to(RqlMessages* messages) {
  return [messages](const Diagnostic& diagnostic) { add_message(messages, diagnostic); };
}

void add_failure(RqlMessages* messages) noexcept {
  try {
    for (const Error error = current_error(); const Diagnostic& each : error.diagnostics()) add_message(messages, each);
  } catch (...) { // NOLINT(bugprone-empty-catch): with no memory for the reason, the call's result must do.
  }
}

} // namespace rql::api

RqlMessages* rql_messages_new() {
  return rql::api::attempt<RqlMessages*>(nullptr, nullptr, [] { return new RqlMessages; });
}

void rql_messages_free(RqlMessages* messages) { delete messages; }

const RqlMessage* rql_messages_next(RqlMessages* messages) {
  if (messages == nullptr || messages->waiting.empty()) return nullptr;
  return rql::api::attempt<const RqlMessage*>(nullptr, nullptr, [&] {
    const rql::Diagnostic diagnostic = std::move(messages->waiting.front());
    messages->waiting.pop_front();
    messages->text = rql::present::render(diagnostic, false);
    messages->json = rql::present::render_json(diagnostic);
    messages->current = {rql::api::severity_name(diagnostic.severity), messages->text.c_str(), messages->json.c_str()};
    return &messages->current;
  });
}
