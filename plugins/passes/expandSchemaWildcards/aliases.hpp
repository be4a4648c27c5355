// An item may use the AS name of an earlier item of its list, and then gets a copy of that item's expression. Equal
// work is shared later, so the copy costs nothing.
#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include <rql/references.hpp>

class Aliases {
public:
  /// The fields of the streams in its FROM must be final.
  Aliases(rql::Plan plan, rql::Stream query, rql::ReferenceLookup& lookup)
      : plan_(plan), query_(query), lookup_(lookup) {}

  /// Lets later items use this one's name. It may still have wildcards, which a use of it then has too.
  void add(rql::Field item) { items_.emplace(item.name(), item); }

  /// Replaces each name that is an earlier item's, unless an input field has it. `name[_]` is the same as `name`, and
  /// `name[k]` is the k-th field that an item with wildcards gave.
  void substitute_in(rql::Field item);

  /// Whether some item may use a field whose name begins like this, which must then have been added singly.
  bool may_use_field(std::string_view prefix);

private:
  rql::Field meant_by(rql::Expr reference);

  rql::Plan plan_;
  rql::Stream query_;
  rql::ReferenceLookup& lookup_;
  std::optional<rql::Blocks> blocks_;
  std::unordered_map<std::string_view, rql::Field> items_;
  /// What the list may call a field: `name` as it is, and `name[k]` as "name_".
  std::optional<std::set<std::string, std::less<>>> used_names_;
};
