#include "core/pipeline/properties.hpp"

#include <rql/properties.hpp>

namespace rql::pipeline {

const Properties& initial_properties() {
  static const Properties properties{property::whole_from};
  return properties;
}

const Properties& final_properties() {
  using namespace property;
  static const Properties properties{calls_checked,
                                     reducers_checked,
                                     generators_expanded,
                                     from_recorded,
                                     from_split,
                                     names_fixed,
                                     intervals,
                                     names_unambiguous,
                                     references_resolved,
                                     windows_grouped,
                                     shapes,
                                     conditions_typed,
                                     offsets_local,
                                     origins,
                                     tails,
                                     demands,
                                     constraints_checked,
                                     capacities,
                                     sorted};
  return properties;
}

} // namespace rql::pipeline
