#include "core/present/dot.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/plan/operators.hpp"
#include "core/plan/streams.hpp"
#include "core/present/printable.hpp"
#include "core/present/programs.hpp"

namespace rql::present {

using plan::NodeId;
using plan::Plan;

namespace {

/// Longer text makes a box too wide to read.
constexpr std::size_t longest_line = 120;
constexpr std::size_t wrapping_column = 50;

/// Text for an HTML-like label, in which Graphviz also expands sequences such as \N.
std::string escaped(std::string_view text) {
  std::string out;
  for (const char byte : printable(abridged(text, longest_line))) {
    switch (byte) {
    case '&': out += "&amp;"; break;
    case '<': out += "&lt;"; break;
    case '>': out += "&gt;"; break;
    case ']': out += "&#93;"; break;
    case '\\': out += "\\\\"; break;
    default: out += byte;
    }
  }
  return out;
}

/// Text for a label in quotes.
std::string edge_text(std::string_view text) {
  std::string out;
  for (const char byte : printable(abridged(text, longest_line))) {
    if (byte == '"' || byte == '\\') out += '\\';
    out += byte;
  }
  return out;
}

/// A box of rows, under a heading.
class Box {
public:
  Box(TextOutput& out, std::string_view id, std::string_view heading, std::string_view colour) : out_(out) {
    out_.write("  ", id,
               R"( [label=<<table border="1" cellborder="0" cellspacing="0" cellpadding="3" color="#777777" )",
               R"(bgcolor="white"><tr><td bgcolor=")", colour, R"("><b>)", escaped(heading), " </b></td></tr>");
  }

  void add(std::string_view text) { out_.write(R"(<tr><td align="left">)", escaped(text), "</td></tr>"); }

  /// Breaks long text at spaces.
  void add_small(std::string_view text) {
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find(' ', wrapping_column));
      out_.write(R"(<tr><td align="left"><font point-size="9" color="#555555">)", escaped(line), " </font></td></tr>");
      text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
  }

  void close() { out_.write("</table>>];\n"); }

private:
  TextOutput& out_;
};

class GraphWriter {
public:
  GraphWriter(const Plan& plan, const DotOptions& options) : plan_(plan), options_(options) {}

  std::string write() && {
    out_.write(fmt::format("digraph plan {{\n"
                           "  bgcolor=\"{}\";\n"
                           "  node [shape=plain, fontname=\"Helvetica\", fontsize=11];\n"
                           "  edge [color=\"#777777\", fontname=\"Helvetica\", fontsize=10];\n",
                           options_.transparent ? "transparent" : "white"));
    for (const NodeId node : plan_.operands(plan_.root())) {
      if (!is_stream(plan_.kind(node))) continue;
      write_stream(node);
      if (plan_.kind(node) != Kind::source) write_inputs(node);
      if (options_.rules)
        for (const NodeId rule : plan::rules(plan_, node)) write_rule(node, rule);
    }
    out_.write("}\n");
    return out_.finish();
  }

private:
  /// By position, since twins share a name and a plugin may choose any.
  std::string id_of(NodeId stream) const { return fmt::format("s{}", plan_.position(stream)); }

  std::string timing_of(NodeId stream) const {
    std::string timing = "every " + seconds(plan_.fraction(stream, Key::interval));
    if (const std::int64_t origin = plan_.integer(stream, Key::origin)) timing += fmt::format(", origin {}", origin);
    if (const std::int64_t tail = plan_.integer(stream, Key::tail)) timing += fmt::format(", tail {}", tail);
    return timing;
  }

  void write_stream(NodeId stream) {
    const Kind kind = plan_.kind(stream);
    Box box(out_, id_of(stream), plan::name(plan_, stream),
            kind == Kind::source  ? "#d5ecd0"
            : kind == Kind::query ? "#d3e5f7"
                                  : "#ececec");
    if (plan_.has(stream, Key::interval)) box.add_small(timing_of(stream));
    if (plan_.has(stream, Key::path)) box.add_small(plan_.text(stream, Key::path));
    if (options_.stream_programs && kind != Kind::source)
      box.add_small(":- " + program(plan_, plan::from(plan_, stream)));
    if (options_.fields) add_fields(box, stream);
    box.close();
  }

  void add_fields(Box& box, NodeId stream) const {
    const auto add_program = [&](NodeId holder) {
      if (const NodeId expression = plan::expression_in(plan_, holder);
          options_.field_programs && expression != NodeId::none)
        box.add_small(program(plan_, expression));
    };
    for (const NodeId field : plan::fields(plan_, stream)) {
      box.add(fmt::format("{}: {}", plan::name(plan_, field), full_type(plan_, field)));
      add_program(field);
    }
    if (!options_.field_programs) return;
    for (const NodeId group : plan::window_groups(plan_, stream)) {
      box.add(fmt::format("WINDOW {}: rows={}", plan_.position(group), plan_.integer(group, Key::rows)));
      add_program(group);
    }
  }

  void write_inputs(NodeId stream) {
    plan_.for_each(plan::from(plan_, stream), [&](NodeId read) {
      if (plan_.kind(read) != Kind::read || plan_.referent(read) == NodeId::none) return;
      const NodeId reader = plan_.parent(read);
      const std::string label = reader == stream ? ""
                                                 : edge_text(plan_.kind(reader) == Kind::select_call
                                                                 ? std::string(plan::name(plan_, reader))
                                                                 : plan::Operator(plan_, reader).notation());
      out_.write(fmt::format("  {} -> {}{};\n", id_of(plan_.referent(read)), id_of(stream),
                             label.empty() ? "" : fmt::format(" [label=\" {}\"]", label)));
    });
  }

  void write_rule(NodeId stream, NodeId rule) {
    const std::string id = fmt::format("{}_r{}", id_of(stream), plan_.position(rule));
    Box box(out_, id, fmt::format("RULE {}", plan::name(plan_, rule)), "#fbe3c4");
    if (options_.rule_conditions) box.add_small(program(plan_, plan::RuleView(plan_, rule).condition));
    box.add(action(plan_, rule));
    box.close();
    out_.write("  ", id_of(stream), " -> ", id, " [style=dashed];\n");
  }

  const Plan& plan_;
  DotOptions options_;
  TextOutput out_;
};

} // namespace

std::string dot(const Plan& plan, const DotOptions& options) { return GraphWriter(plan, options).write(); }

} // namespace rql::present
