#include "apps/server/catalog.hpp"

#include "core/storage/replacement.hpp"

namespace rql::server {

void Catalog::add(ServedRun& run) {
  const std::lock_guard lock(mutex_);
  for (ServedStream& stream : run.streams()) {
    const auto [entry, is_new] = positions_.try_emplace(stream.name(), streams_.size());
    (is_new ? streams_.emplace_back() : streams_[entry->second]) = &stream;
  }
}

void Catalog::remove(const ServedRun& run) {
  const std::lock_guard lock(mutex_);
  for (ServedStream*& stream : streams_) {
    if (stream == nullptr || &stream->run != &run) continue;
    positions_.erase(stream->name());
    stream = nullptr;
  }
}

void Catalog::clear() {
  const std::lock_guard lock(mutex_);
  streams_.clear();
  positions_.clear();
}

ServedStream* Catalog::find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = positions_.find(name);
  return found == positions_.end() ? nullptr : streams_[found->second];
}

std::vector<ipc::StreamInfo> Catalog::list() const {
  const std::lock_guard lock(mutex_);
  std::vector<ipc::StreamInfo> all;
  for (const ServedStream* stream : streams_)
    if (stream != nullptr) all.push_back(stream->info());
  return all;
}

Fraction Catalog::shortest_interval() const {
  const std::lock_guard lock(mutex_);
  Fraction shortest = 1;
  for (const ServedStream* stream : streams_)
    if (stream != nullptr) shortest = std::min(shortest, stream->interval());
  return shortest;
}

std::optional<std::string> Catalog::reader_of(const std::string& file) const {
  const std::lock_guard lock(mutex_);
  for (const ServedStream* stream : streams_)
    if (stream != nullptr && stream->run.plan().kind(stream->node) == Kind::source &&
        storage::is_same_place(std::string(stream->run.plan().text(stream->node, Key::path)), file))
      return std::string(stream->name());
  return std::nullopt;
}

Catalog::Entry Catalog::describe(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  if (streams_.empty())
    throw ipc::Failure(ipc::Problem::no_active_plan, "server has no plan loaded (idle); load one with --reset");
  const auto found = positions_.find(name);
  if (found == positions_.end()) throw ipc::Failure(ipc::Problem::stream_not_found, "stream unknown to the server");
  const ServedStream& stream = *streams_[found->second];
  Entry entry{stream.info(), stream.interval(), stream.topic, stream.is_attached() || stream.is_held()};
  entry.info.statement = stream.run.statement_of(stream.node);
  return entry;
}

} // namespace rql::server
