#include "core/pipeline/properties.hpp"

#include <rql/properties.hpp>

namespace rql::pipeline {
namespace {

enum class Fate { FINAL, PASSING };

Properties properties_with(Fate wanted) {
  Properties properties;
#define RQL_PROPERTY(name, fate)                                                                                       \
  if (Fate::fate == wanted) properties.emplace(#name);
#include <rql/abi/properties.def>
#undef RQL_PROPERTY
  return properties;
}

} // namespace

const Properties& initial_properties() {
  static const Properties properties{property::whole_from};
  return properties;
}

const Properties& final_properties() {
  static const Properties properties = properties_with(Fate::FINAL);
  return properties;
}

bool is_needed_by_engine(std::string_view property) { return final_properties().contains(property); }

} // namespace rql::pipeline
