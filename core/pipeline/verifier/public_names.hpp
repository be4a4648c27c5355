// verifyUserFieldNamesPreserved: once names are fixed, every query keeps its name and its ordered field names.
#pragma once

#include <span>
#include <unordered_map>

#include "core/pipeline/verifier/violation.hpp"

namespace rql::pipeline::verifier {

class PublicNames {
public:
  struct Entry {
    std::string_view name;
    std::size_t first;
    std::size_t count;
    Location location;
  };

  explicit PublicNames(const plan::Plan& plan) : plan_(plan) {}

  /// Compares a well-formed query's field names with those that it had, or records them if it is new. Handing back
  /// the entry that the last call gave for this query saves a look-up.
  const Entry* check_fields(NodeId query, const Entry* hint);

  /// For a name that a stream has stopped bearing: if it was a query's, another query must bear it now.
  void check_still_there(std::string_view name) const;

private:
  const plan::Plan& plan_;
  std::unordered_map<std::string_view, Entry> queries_;
  /// Those of all the queries, end to end. A plan keeps its text, so the views outlive any edit.
  std::vector<std::string_view> field_names_;
};

} // namespace rql::pipeline::verifier
