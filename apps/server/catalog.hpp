// The streams that a server has just now, by name and in order. Any thread may use it.
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "apps/server/served_run.hpp"

namespace rql::server {

class Catalog {
public:
  /// A stream takes the place of one that has its name.
  void add(ServedRun& run);
  void remove(const ServedRun& run);
  void clear();

  /// Null if there is none. It lasts until the plan is replaced, so this is not for the socket server's thread.
  ServedStream* find(std::string_view name) const;

  std::vector<ipc::StreamInfo> list() const;
  Fraction shortest_interval() const;
  /// The name of a declared stream that reads this file, if there is one.
  std::optional<std::string> reader_of(const std::string& file) const;

  struct Entry {
    ipc::StreamInfo info;
    Fraction interval;
    std::shared_ptr<Topic> topic;
    /// Whether a subscriber needs nothing more done.
    bool is_available = false;
  };
  /// Throws an ipc::Failure if there is no such stream.
  Entry describe(const std::string& name) const;

private:
  mutable std::mutex mutex_;
  /// Null where one has been removed.
  std::vector<ServedStream*> streams_;
  std::unordered_map<std::string_view, std::size_t> positions_;
};

} // namespace rql::server
