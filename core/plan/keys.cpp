#include "core/plan/keys.hpp"

#include <stdexcept>

#include <fmt/core.h>

#include "core/base/diagnostic.hpp"

namespace rql::plan {
namespace {

constexpr std::size_t most_invented = 1024;

} // namespace

std::string_view name_of(Kind kind) {
  switch (kind) {
#define RQL_KIND(NAME, name, number)                                                                                   \
  case Kind::name: return #name;
#include <rql/abi/kinds.def>
#undef RQL_KIND
  }
  return {};
}

std::optional<Kind> kind_named(std::string_view wanted) {
#define RQL_KIND(NAME, name, number)                                                                                   \
  if (wanted == #name) return Kind::name;
#include <rql/abi/kinds.def>
#undef RQL_KIND
  return std::nullopt;
}

Key Keys::declare(std::string_view name, Role role) {
  const auto refuse = [&](std::string_view why) {
    return std::invalid_argument(fmt::format("the attribute '{}' {}", abridged(name), why));
  };
  if (name.find('.') == std::string_view::npos) throw refuse("needs a dot in its name, as in 'site.budget'");
  if (role != Role::semantic && role != Role::annotation) throw refuse("has no valid role");
  if (const std::optional<Key> key = named(name)) {
    Invented& known = invented_[static_cast<RqlKey>(*key) - first_invented];
    if (!known.undeclared_mention && known.role != role)
      throw refuse("is declared both as semantic and as an annotation");
    known.role = role;
    known.undeclared_mention.reset();
    return *key;
  }
  if (invented_.size() == most_invented) throw refuse(fmt::format("is past the limit of {} names", most_invented));
  invented_.push_back({std::string(name), role});
  return static_cast<Key>(first_invented + invented_.size() - 1);
}

Key Keys::mention(std::string_view name, Location location) {
  if (const std::optional<Key> key = named(name)) return *key;
  const Key key = declare(name, Role::semantic);
  invented_.back().undeclared_mention = location;
  return key;
}

std::optional<Location> Keys::undeclared_mention(Key key) const {
  const Invented* const entry = invented(key);
  return entry != nullptr ? entry->undeclared_mention : std::nullopt;
}

std::optional<Key> Keys::named(std::string_view wanted) const {
#define RQL_KEY(NAME, name, number, role)                                                                              \
  if (wanted == #name) return Key::name;
#include <rql/abi/keys.def>
#undef RQL_KEY
  for (std::size_t i = 0; i < invented_.size(); ++i)
    if (invented_[i].name == wanted) return static_cast<Key>(first_invented + i);
  return std::nullopt;
}

std::string_view Keys::name(Key key) const {
  switch (key) {
#define RQL_KEY(NAME, name, number, role)                                                                              \
  case Key::name: return #name;
#include <rql/abi/keys.def>
#undef RQL_KEY
  }
  const Invented* const entry = invented(key);
  return entry != nullptr ? entry->name : std::string_view();
}

Role Keys::role(Key key) const {
#define RQL_KEY(NAME, name, number, role)                                                                              \
  if (key == Key::name) return static_cast<Role>(RQL_ROLE_##role);
#include <rql/abi/keys.def>
#undef RQL_KEY
  return invented(key)->role;
}

const Keys::Invented* Keys::invented(Key key) const {
  const std::size_t index = static_cast<RqlKey>(key) - first_invented;
  return index < invented_.size() ? &invented_[index] : nullptr;
}

} // namespace rql::plan
