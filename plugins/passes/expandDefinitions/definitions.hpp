// The definitions of a plan: whether they and their calls are sound, and what expanding the calls will cost.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <rql/plan.hpp>

/// Thrown after an error, to end the pass.
struct GivenUp {};

/// A number of nodes that depends on the arguments of a call: `own`, plus `per_argument[i]` for each node of argument
/// i. They are reals because nested calls multiply them beyond any integer.
struct Cost {
  double own = 0;
  std::vector<double> per_argument = {};
};

struct Definition {
  rql::Node node;
  std::string_view name;
  bool is_select = false;
  std::vector<rql::Node> parameters = {};
  std::vector<std::string_view> parameter_names = {};
  /// The parameters that stand in an expression, where a stream can be given only by its name.
  std::unordered_set<std::string_view> used_in_expressions = {};
  /// `size` is that of the tree which replaces a call. `work` counts every node that is copied in building that tree.
  Cost size = {}, work = {};
  /// How deep the calls within it nest, itself included.
  std::int64_t depth = 1;

  std::optional<std::size_t> position_of(std::string_view parameter) const;
  /// Its expression; or its fields and its FROM.
  std::vector<rql::Node> body() const;
};

class Definitions {
public:
  /// Checks a body. It may call only the definitions that were added before it, so none can call itself.
  void add(rql::Node node);

  bool is_empty() const { return all_.empty(); }
  /// The parser gives a definition and its calls a number. One that a pass has added has none, and its calls look like
  /// those of functions, so they must be found by name.
  bool has_unnumbered() const { return !unnumbered_.empty(); }

  /// Checks the calls in a stream, and that expanding them, with those of earlier streams, keeps within the limits.
  void admit(rql::Stream stream);

  /// Null unless the node calls a definition.
  const Definition* called_by(rql::Node node) const;

private:
  void bind(rql::Node call) const;
  const Definition* checked_call(rql::Node node) const;
  void measure(rql::Node top, Definition& within, bool is_body) const;

  std::deque<Definition> all_;
  std::unordered_map<std::int64_t, const Definition*> by_number_;
  /// The numbers that this pass has given, by name in lower case.
  std::unordered_map<std::string, std::int64_t> unnumbered_;
  double work_ = 0;
};

inline bool is_stream_expression(rql::Node node) { return node.kind() < rql::Kind::star; }

inline std::string_view name_in(rql::Node node) { return node.get<std::string_view>(rql::Key::name); }
