#include "apps/retractordb/xretractor/show.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "apps/common/console.hpp"
#include "core/plan/streams.hpp"
#include "core/present/listing.hpp"
#include "core/present/printable.hpp"
#include "core/present/programs.hpp"

namespace rql::cli {

using namespace present;
using plan::NodeId;
using plan::Plan;

namespace {

class Table {
public:
  Table(std::initializer_list<std::string_view> headings) { add(headings); }

  void add(std::initializer_list<std::string_view> cells) {
    std::string_view separator;
    for (const std::string_view cell : cells) {
      // Only a path can start like a formula or a quoted cell, and "./" leaves its meaning alone.
      const bool is_misleading = cell.substr(0, 1).find_first_of("=+-@\"") == 0;
      out_.write(std::exchange(separator, "\t"), is_misleading ? "./" : "", printable(cell));
    }
    out_.write("\n");
  }

  std::string text() { return out_.finish(); }

private:
  TextOutput out_;
};

constexpr std::size_t most_columns = 500;
constexpr std::size_t longest_name = 40;

/// The instants at which any stream is due, from the first.
struct Timeline {
  std::vector<Fraction> instants;
  /// The instants in one cycle; empty if even one is too long to draw.
  std::optional<std::size_t> cycle_columns;
  bool is_cut = false;
};

Timeline timeline_of(std::vector<Fraction> intervals, std::int64_t cycles) {
  std::ranges::sort(intervals);
  intervals.erase(std::unique(intervals.begin(), intervals.end()), intervals.end());
  std::vector<Fraction> next = intervals;
  Timeline timeline;
  for (std::int64_t done = 0; done < cycles && !next.empty();) {
    timeline.is_cut = timeline.instants.size() == most_columns;
    if (timeline.is_cut) break;
    const Fraction now = timeline.instants.emplace_back(std::ranges::min(next));
    const bool ends_cycle = std::ranges::count(next, now) == std::ssize(next);
    if (ends_cycle && ++done == 1) timeline.cycle_columns = timeline.instants.size();
    for (std::size_t i = 0; i < next.size(); ++i)
      if (next[i] == now) next[i] = now + intervals[i];
  }
  return timeline;
}

char marble(const Plan& plan, NodeId stream, const Fraction& instant) {
  const Fraction ticks = instant / plan.fraction(stream, Key::interval);
  if (ticks.denominator() != 1) return '-';
  const Fraction::Term record = ticks.numerator() - 1 - plan.integer(stream, Key::tail);
  return record < plan.integer(stream, Key::origin) ? '.' : static_cast<char>('0' + record % 10);
}

bool starts_cycle(const Timeline& timeline, std::size_t column) {
  return column % timeline.cycle_columns.value_or(most_columns) == 0;
}

/// The time at the start of each cycle, where there is room for it.
std::string time_axis(const Timeline& timeline, std::size_t margin) {
  std::string axis;
  for (std::size_t column = 0; column < timeline.instants.size(); ++column) {
    const std::size_t place = margin + 1 + 2 * column;
    if (!starts_cycle(timeline, column) || axis.size() >= place) continue;
    axis.resize(place, ' ');
    axis += seconds(column == 0 ? Fraction() : timeline.instants[column - 1]);
  }
  return axis + '\n';
}

std::string legend(const Timeline& timeline) {
  std::string text =
      "\nEach column is an instant at which some stream is due. A digit is the last of a record's index;\n"
      "'.' is a tick before the stream's first record.\n";
  if (timeline.cycle_columns)
    text += fmt::format("A cycle lasts {}.\n", seconds(timeline.instants[*timeline.cycle_columns - 1]));
  if (timeline.is_cut)
    text += fmt::format("Cut short after {} columns, at {}.\n", most_columns, seconds(timeline.instants.back()));
  return text;
}

} // namespace

std::string tables(const Plan& plan) {
  Table streams = {"stream", "kind", "interval", "origin", "tail", "capacity", "file"};
  Table programs = {"stream", "part", "program"};
  Table fields = {"stream", "field", "type", "program"};
  Table rules = {"stream", "rule", "condition", "action"};
  const auto program_in = [&plan](NodeId holder) {
    const NodeId expression = plan::expression_in(plan, holder);
    return expression == NodeId::none ? "" : program(plan, expression);
  };
  for (const NodeId stream : plan.operands(plan.root())) {
    if (!is_stream(plan.kind(stream))) continue;
    const std::string_view name = plan::name(plan, stream);
    const auto number = [&](Key key) { return std::to_string(plan.integer(stream, key)); };
    streams.add({name, stream_kind(plan, stream), plan.fraction(stream, Key::interval).to_string(), number(Key::origin),
                 number(Key::tail), number(Key::capacity), plan.text(stream, Key::path)});
    if (plan.kind(stream) != Kind::source) programs.add({name, "FROM", program(plan, plan::from(plan, stream))});
    for (const NodeId group : plan::window_groups(plan, stream))
      programs.add({name, fmt::format("WINDOW {} rows={}", plan.position(group), plan.integer(group, Key::rows)),
                    program_in(group)});
    for (const NodeId field : plan::fields(plan, stream))
      fields.add({name, plan::name(plan, field), full_type(plan, field), program_in(field)});
    for (const NodeId rule : plan::rules(plan, stream))
      rules.add({name, plan::name(plan, rule), program_in(rule), action(plan, rule)});
  }
  return fmt::format("{}\n{}\n{}\n{}", streams.text(), programs.text(), fields.text(), rules.text());
}

DiagramOptions diagram_options(std::string_view text) {
  DiagramOptions options{.grid = text.starts_with('1'), .cycles = 0};
  const char* const end = text.data() + text.size();
  if ((text.starts_with("0:") || text.starts_with("1:")) &&
      std::from_chars(text.data() + 2, end, options.cycles).ptr == end && options.cycles > 0)
    return options;
  throw Error(Fault::usage, fmt::format("'{}' does not describe a diagram", abridged(text)), {},
              {"write G:C, where G is 1 for a time grid or 0 for none, and C is the number of cycles, as in 1:2"});
}

std::string diagram(const Plan& plan, const DiagramOptions& options) {
  std::vector<NodeId> streams;
  std::vector<Fraction> intervals;
  std::size_t margin = 0;
  for (const NodeId node : plan.operands(plan.root())) {
    if (!is_stream(plan.kind(node))) continue;
    streams.push_back(node);
    intervals.push_back(plan.fraction(node, Key::interval));
    margin = std::max(margin, abridged(plan::name(plan, node), longest_name).size());
  }
  const Timeline timeline = timeline_of(std::move(intervals), options.cycles);

  TextOutput out;
  if (options.grid) out.write(time_axis(timeline, margin));
  for (const NodeId stream : streams) {
    std::string row = fmt::format("{:{}} ", abridged(plan::name(plan, stream), longest_name), margin);
    for (std::size_t column = 0; column < timeline.instants.size(); ++column) {
      row += options.grid && starts_cycle(timeline, column) ? '|' : '-';
      row += marble(plan, stream, timeline.instants[column]);
    }
    out.write(row, "-> every ", seconds(plan.fraction(stream, Key::interval)), "\n");
  }
  return out.finish() + legend(timeline);
}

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
  if (diagram_) diagram_options(*diagram_);
}

void XretractorShow::show(const plan::Plan& plan, bool quiet) const {
  if (shared_memory_) {
    print("Shared memory needed: 0 bytes. Clients are served through a Unix socket.\n");
  } else if (dot_) {
    present::DotOptions options = graph_;
    options.rule_conditions = !hide_conditions_;
    print(present::dot(plan, options));
  } else if (tables_) {
    print(tables(plan));
  } else if (diagram_) {
    print(diagram(plan, diagram_options(*diagram_)));
  } else if (!quiet) {
    present::write_listing(plan, print);
  }
}

} // namespace rql::cli
