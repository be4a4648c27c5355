#include "apps/common/console.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>

#include <unistd.h>

#include "apps/common/process.hpp"
#include "core/present/diagnostics.hpp"

namespace rql::cli {
namespace {

std::string& diagnostics_form() {
  static std::string form = "text";
  return form;
}

Wording& program_wording() {
  static Wording wording;
  return wording;
}

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::atomic<std::int64_t> texts_so_far = 0;
std::atomic<std::int64_t> texts_to_leave_out = 0;

bool is_left_out() { return texts_so_far++ < texts_to_leave_out; }

} // namespace

void add_diagnostics_option(Command command) {
  command.option("--diagnostics", diagnostics_form(), "The form of errors and warnings").one_of({"text", "json"});
}

bool diagnostics_are_json() { return diagnostics_form() == "json"; }

bool colour_is_wanted() {
  return isatty(STDERR_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

void set_wording(Wording wording) { program_wording() = wording; }

void report(const Diagnostic& diagnostic) {
  const Diagnostic shown = worded(diagnostic, program_wording());
  print_aside(diagnostics_are_json() ? present::render_json(shown) : present::render(shown, colour_is_wanted()));
}

void print(std::string_view text) {
  if (is_left_out()) return;
  if ((!text.empty() && std::fwrite(text.data(), text.size(), 1, stdout) != 1) || std::fflush(stdout) != 0)
    throw io_error("write to", "standard output");
}

void print_aside(std::string_view text) {
  if (!is_left_out() && !text.empty()) std::fwrite(text.data(), text.size(), 1, stderr);
}

std::int64_t texts_shown() { return texts_so_far; }

void leave_out_texts(std::int64_t count) { texts_to_leave_out = count; }

int exit_code_of(const std::function<void()>& body, const std::function<int(const Error&)>& on_error) {
  try {
    set_up_process();
    body();
    return 0;
  } catch (const Error& error) {
    return on_error(error);
  } catch (const std::bad_alloc&) {
    return on_error(Error(Fault::run, "out of memory"));
  } catch (const std::exception& error) {
    return on_error(Error(Fault::run, std::string("internal error: ") + error.what()));
  }
}

} // namespace rql::cli
