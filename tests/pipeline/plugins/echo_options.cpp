// A pass with an option of each type, which it repeats in a note.
#include <rql/pass.hpp>

namespace {

using namespace rql;

void echo(Plan plan) {
  note(Node(), "count={} gain={} period={} label={} strict={} extra={}", plan.option<std::int64_t>("count"),
       plan.option<double>("gain"), plan.option<Fraction>("period"), plan.option<std::string_view>("label"),
       int{plan.option<bool>("strict")}, int{plan.is_on("SITE_EXTRA")});
}

} // namespace

RQL_PLUGIN_VERSION("2.7.1")
RQL_PASS(.name = "echoOptions",
         .options = {option<std::int64_t>("count", "how many there are"), option<double>("gain", "", "1.5"),
                     option<Fraction>("period", "", "1/360"), option<std::string_view>("label", "", "none"),
                     option<bool>("strict", "", "false"), Option{sizeof(Option), "table", RQL_VALUE_PATH, "", ""}},
         .run = echo)
