#include "core/pipeline/properties.hpp"

#include <rql/properties.hpp>

namespace rql::pipeline {

const Properties& initial_properties() {
  static const Properties properties{property::whole_from};
  return properties;
}

const Properties& final_properties() {
  static const Properties properties = [] {
    constexpr bool FINAL = true;
    constexpr bool PASSING = false;
    Properties lasting;
#define RQL_PROPERTY(name, fate)                                                                                       \
  if (fate) lasting.emplace(#name);
#include <rql/abi/properties.def>
#undef RQL_PROPERTY
    return lasting;
  }();
  return properties;
}

} // namespace rql::pipeline
