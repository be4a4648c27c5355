#include "core/storage/flusher.hpp"

#include <chrono>
#include <utility>

#include "core/storage/file.hpp"
#include "core/storage/names.hpp"

namespace rql::storage {
namespace {

/// The rest of the second is for the disk.
constexpr std::chrono::milliseconds flushing_period{500};

} // namespace

Flusher::Flusher(std::function<void()> inspect) : inspect_(std::move(inspect)), thread_([this] { work(); }) {}

Flusher::~Flusher() { stop(); }

void Flusher::note(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  changed_.insert(path);
}

void Flusher::finish() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
}

void Flusher::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Flusher::work() {
  auto due = std::chrono::steady_clock::now();
  try {
    for (bool last = false; !last;) {
      std::unique_lock lock(mutex_);
      last = wake_.wait_until(lock, due + flushing_period, [&] { return stopping_; });
      due = std::chrono::steady_clock::now();
      const std::set<std::string> paths = std::exchange(changed_, {});
      lock.unlock();
      // The indexes go first, as when they are written.
      for (const bool indexes : {true, false})
        for (const std::string& path : paths)
          if (path.ends_with(index_suffix) == indexes) flush_to_disk(path);
      inspect_();
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
}

} // namespace rql::storage
