// The names of kinds and of attribute keys, including the keys that plugins invent.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include <rql/vocabulary.hpp>

#include "core/base/source_text.hpp"

namespace rql::plan {

/// Empty if the kind is not in the vocabulary.
std::string_view name_of(Kind kind);
std::optional<Kind> kind_named(std::string_view name);

inline constexpr RqlKey first_invented = 1 << 16;

/// Whether a key is a plugin's own.
constexpr bool is_invented(Key key) { return static_cast<RqlKey>(key) >= first_invented; }

class Keys {
public:
  /// The key of a plugin's own attribute. Throws std::invalid_argument if its name has no dot, or if it is already
  /// known in the other role.
  Key declare(std::string_view name, Role role);
  /// The key of an attribute that the query sets in a WITH clause. It is semantic until a pass declares its role.
  Key mention(std::string_view name, Location location);
  /// Where the query first mentions the attribute, if no pass has declared it.
  std::optional<Location> undeclared_mention(Key key) const;

  std::optional<Key> named(std::string_view name) const;
  bool contains(Key key) const { return !name(key).empty(); }
  std::string_view name(Key key) const;
  Role role(Key key) const;

private:
  struct Invented {
    std::string name;
    Role role;
    std::optional<Location> undeclared_mention = {};
  };

  const Invented* invented(Key key) const;

  std::deque<Invented> invented_;
};

} // namespace rql::plan
