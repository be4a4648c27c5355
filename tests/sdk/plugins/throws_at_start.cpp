// A pass whose description throws.
#include <rql/pass.hpp>

namespace {

const char* licensed_name() { throw std::runtime_error("the licence has run out"); }

} // namespace

RQL_PASS(.name = licensed_name(), .run = [](rql::Plan) {})
