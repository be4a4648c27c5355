// Suggestions for misspelt names.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include <rql/detail/identifiers.hpp>

namespace rql {

/// Finds, among the names shown to it, the one that a misspelt word most likely meant.
class NearestName {
public:
  explicit NearestName(std::string_view word) : word_(word), distance_(std::max<std::size_t>(word.size() / 3, 1) + 1) {}

  void consider(std::string_view name) {
    const auto [shorter, longer] = std::minmax({word_.size(), name.size()});
    if (longer > longest || longer - shorter >= distance_) return;
    // Any one letter is a single edit from any other, which suggests nothing.
    if (const std::size_t distance = edits_to(name); distance < std::min(distance_, longer)) {
      distance_ = distance;
      best_ = name;
    }
  }

  /// Empty if no name came close.
  const std::string& best() const { return best_; }

private:
  static constexpr std::size_t longest = 64;

  static bool same_letter(char a, char b) { return detail::lower_letter(a) == detail::lower_letter(b); }

  /// Counts insertions, deletions, substitutions and swaps of neighbours. Case is free.
  std::size_t edits_to(std::string_view name) const {
    std::array<std::array<std::size_t, longest + 1>, 3> rows;
    for (std::size_t i = 0; i <= word_.size(); ++i) {
      auto& row = rows[i % 3];
      const auto& above = rows[(i + 2) % 3];
      for (std::size_t j = 0; j <= name.size(); ++j) {
        if (i == 0 || j == 0) {
          row[j] = i + j;
          continue;
        }
        row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + !same_letter(word_[i - 1], name[j - 1])});
        if (i > 1 && j > 1 && same_letter(word_[i - 1], name[j - 2]) && same_letter(word_[i - 2], name[j - 1]))
          row[j] = std::min(row[j], rows[(i + 1) % 3][j - 2] + 1);
      }
    }
    return rows[word_.size() % 3][name.size()];
  }

  std::string word_;
  std::size_t distance_;
  std::string best_;
};

} // namespace rql
