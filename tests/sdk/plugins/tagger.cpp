// Gives the field of each query an attribute that no bundled pass knows, with the query's name as its value.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void tag(Plan plan) {
  const Key key = plan.key("site.tag", plan.option<bool>("semantic") ? Role::semantic : Role::annotation);
  for (const Stream query : plan.streams(Kind::query)) query.fields()[0].expression().set(key, query.name());
}

} // namespace

RQL_PASS(.name = "tagger", .needs = {property::names_fixed},
         .options = {option<bool>("semantic", "whether the attribute has a meaning")}, .run = tag)
