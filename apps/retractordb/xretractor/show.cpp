#include "apps/retractordb/xretractor/show.hpp"

#include "apps/common/console.hpp"
#include "apps/retractordb/xretractor/tables.hpp"
#include "core/present/listing.hpp"

namespace rql::cli {

XretractorShow::XretractorShow(Command program) {
  program.flag("-d,--dot", dot_, "Print a Graphviz graph of the streams instead of the listing");
  program.flag("-f,--fields", graph_.fields, "Add fields to the graph");
  program.flag("-s,--streamprogs", graph_.stream_programs, "Add stream programs to the graph");
  program.flag("-u,--rules", graph_.rules, "Add rules to the graph");
  program.flag("-t,--tags", graph_.field_programs, "Add field programs to the graph; needs -f");
  program.flag("-i,--hideruleprog", hide_conditions_, "Leave rule conditions out of the graph");
  program.flag("-p,--transparent", graph_.transparent, "Give the graph a transparent background");
  program.flag("-m,--csv", tables_, "Print tab-separated tables of streams, programs, fields and rules");
  program.option("-w,--diagram", diagram_, "Print a marble diagram of C cycles, with a time grid if G is 1")
      .value_name("G:C");
  program.flag("-z,--shmbudget", shared_memory_, "Say how much shared memory a run needs, which is none");
}

void XretractorShow::check_options() const {
  if (graph_.field_programs && !graph_.fields) throw UnusableOptions("--tags needs --fields");
  if (int{dot_} + int{tables_} + int{diagram_.has_value()} > 1)
    throw UnusableOptions("give only one of --dot, --csv and --diagram");
  if (diagram_) xretractor::diagram_options(*diagram_);
}

void XretractorShow::show(const plan::Plan& plan, bool quiet) const {
  if (shared_memory_) {
    print("Shared memory needed: 0 bytes. Clients are served through a Unix socket.\n");
  } else if (dot_) {
    present::DotOptions options = graph_;
    options.rule_conditions = !hide_conditions_;
    print(present::dot(plan, options));
  } else if (tables_) {
    print(xretractor::tables(plan));
  } else if (diagram_) {
    print(xretractor::diagram(plan, xretractor::diagram_options(*diagram_)));
  } else if (!quiet) {
    present::write_listing(plan, print);
  }
}

} // namespace rql::cli
