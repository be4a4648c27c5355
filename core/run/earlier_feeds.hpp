// The feeds that one run leaves open for the next, so that a port or FIFO loses nothing between two plans.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/input/source.hpp"

namespace rql::run {

struct Computation;

class EarlierFeeds {
public:
  /// Takes the feeds of a finished run's live sources, with whatever it has not used.
  void take_over(Computation& computation);
  /// Closes those that no source has taken.
  void clear() { feeds_.clear(); }

  /// Null if there is none for the path.
  const input::Feed* find(const std::string& path);
  std::shared_ptr<input::Feed> take(const std::string& path);

private:
  using Feeds = std::vector<std::shared_ptr<input::Feed>>;

  Feeds::iterator place_of(const std::string& path);

  Feeds feeds_;
};

} // namespace rql::run
