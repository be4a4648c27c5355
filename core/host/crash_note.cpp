#include "core/host/crash_note.hpp"

#include <unistd.h>

namespace rql::host {
namespace {

const CrashNote* current_note = nullptr;

} // namespace

CrashNote::CrashNote(std::string text) : text_(std::move(text)) {
  current_note = this;
  struct sigaction action{};
  action.sa_handler = on_signal;
  for (std::size_t i = 0; i < fatal_signals.size(); ++i) ::sigaction(fatal_signals[i], &action, &earlier_[i]);
}

CrashNote::~CrashNote() { restore_handlers(); }

void CrashNote::restore_handlers() const {
  for (std::size_t i = 0; i < fatal_signals.size(); ++i) ::sigaction(fatal_signals[i], &earlier_[i], nullptr);
}

void CrashNote::on_signal(int number) {
  [[maybe_unused]] const ssize_t written =
      ::write(STDERR_FILENO, current_note->text_.data(), current_note->text_.size());
  current_note->restore_handlers();
  std::raise(number);
}

} // namespace rql::host
