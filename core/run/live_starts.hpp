// Checks that live sources stay lined up with those that they meet.
//
// A live source shows its start only after it has been placed: at its stated start, or else at plain 0, which is also
// the earliest date. That is right if the start that it shows would have put it there, and for as long as its clock is
// not set. Otherwise its records would be paired with those of another time, and the run must stop.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <rql/clock.hpp>

#include "core/base/diagnostic.hpp"

namespace rql::run {

inline constexpr const char* how_to_state_start =
    "WITH (start = '2024-03-01T09:00') or WITH (start = 2.5) after a "
    "DECLARE says when its first record was taken, whatever the file says";

/// For one group of sources that meet. Each time is that of a source's index 0.
class LiveStarts {
public:
  /// A source that was placed by this time.
  void add_known(const std::string& stream, const Fraction& interval, const Time& zero);

  /// What a live source's rows show, at first and whenever its clock may have been set. Throws Error.
  void add_shown(const std::string& stream, const Fraction& interval, const Time& zero, const Place& place);

private:
  struct Start {
    bool is_at(const Time& other) const;

    std::string stream;
    Fraction interval;
    Time time;
    /// Whether it came too late to place the source.
    bool is_late = false;
    /// The first that the source's rows showed, and whether they have since shown another.
    std::optional<Time> shown = {};
    bool has_moved = false;
  };

  void check_newest(const Place& place) const;
  [[noreturn]] static void refuse(const Start& live, const Start& other, const Place& place);

  std::vector<Start> starts_;
};

} // namespace rql::run
