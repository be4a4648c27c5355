// Small streams of integers, and ways to store them and read them back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/storage/session.hpp"
#include "tests/support/sandbox.hpp"

namespace rql::test {

using Values = std::vector<std::optional<std::int32_t>>;
inline constexpr std::nullopt_t null = std::nullopt;

/// Records of one INTEGER field.
class Integers {
public:
  explicit Integers(const Values& values);
  /// The records at positions `begin` to `end`, of a stream whose first has the index `origin`.
  value::Records stretch(std::size_t begin, std::size_t end, std::int64_t origin = 0) const;
  value::Records all() const { return stretch(0, numbers_.size()); }

private:
  std::vector<std::int32_t> numbers_;
  std::vector<std::uint8_t> valid_;
};

inline void ignore(const Diagnostic&) {}

storage::Output integers_called(const std::string& stream);
/// Runs to the commit, with the same values in every output, `step` records at a time.
void store(const storage::Setup& setup, const Values& values, std::size_t step = 1000);

/// The first field of a stored stream, as in "1 2 - 4" with "-" for NULL, or "error: " and why it cannot be read.
std::string stored(const std::string& stream, const std::optional<std::string>& data = {});
std::string spelt(const Values& values);
/// The message and help with which a session is refused; empty if it starts.
std::string refusal(const storage::Setup& setup);
/// The names in a directory, separated by spaces.
std::string listing(const std::string& directory);

std::string raw(const std::vector<std::int32_t>& numbers);
std::string raw64(std::uint64_t number);
/// An entry of a NULL index with up to 8 flags.
std::string index_entry(std::uint64_t length, std::uint64_t flag_count, char flags, char kind = 0);

} // namespace rql::test
