// The statements of one file. Each statement's own source file holds its part of this class.
#pragma once

#include <set>
#include <unordered_set>

#include "core/syntax/expressions.hpp"
#include "core/syntax/from_clause.hpp"
#include "core/syntax/imports.hpp"
#include "core/syntax/overrides.hpp"

namespace rql::syntax {

class StatementParser {
public:
  StatementParser(Tokens& tokens, plan::Plan& plan, const Overrides& overrides, const Importable& importable)
      : tokens_(tokens), plan_(plan), overrides_(overrides), importable_(importable), expressions_(tokens, plan),
        from_(tokens, plan) {}

  /// Adds one statement to the plan. After a syntax error, moves on to where the next one seems to start.
  void parse_statement();

private:
  // statements.cpp
  void dispatch();
  void expect_end(std::initializer_list<Symbol> clauses, std::string_view order);
  bool at_misspelt_statement() const;
  bool at_next_statement() const;
  void recover(const Tokens& start);
  void skip_to(bool (*starts_part)(Symbol current, Symbol next));
  void add_stream(plan::NodeId stream, const Token& name);
  void error(Location location, std::string message, Help help = {}) const;
  /// Tokens count from the start of their own file, and a plan from that of the query.
  Location in_query(Location location) const { return {tokens_.scope().file + location.offset, location.size}; }

  // directives.cpp
  void parse_directive();
  void parse_default_volatile();
  void parse_start();
  void add_directive(Location location, std::string_view name, std::string_view value);
  Profile profile_named(std::string_view name, bool in_any_case) const;

  // declare.cpp
  void parse_declare();
  plan::NodeId parse_columns();
  plan::NodeId parse_column();
  void parse_location(plan::NodeId source);
  void parse_timeout(plan::NodeId source);
  void parse_flags(plan::NodeId source);

  // let.cpp
  void parse_let();

  // define.cpp
  void parse_define();
  plan::NodeId parse_parameters(Signature& signature);
  void parse_body(plan::NodeId definition);

  // import.cpp
  void parse_import();
  SourceText load(Location what, const std::string& key, std::optional<std::string> path) const;

  // with_clause.cpp
  void parse_with(plan::NodeId node);

  // select.cpp
  void parse_select();
  plan::NodeId parse_list();
  plan::NodeId parse_star();
  plan::NodeId parse_item();
  plan::NodeId parse_input();
  plan::NodeId parse_every(plan::NodeId input, Location keyword);
  void parse_storage_clauses(plan::NodeId query);
  Profile parse_profile();
  void check_retention(plan::NodeId query, Profile profile, Location clause);

  // rule.cpp
  void parse_rule();
  plan::NodeId parse_action();
  plan::NodeId find_rule_target(const Token& rule, const Token& stream) const;

  Tokens& tokens_;
  plan::Plan& plan_;
  const Overrides& overrides_;
  const Importable& importable_;
  ExpressionParser expressions_;
  FromParser from_;

  std::set<std::string_view> directives_;
  std::set<std::pair<plan::NodeId, std::string_view>> rules_;
  /// The streams of statements with syntax errors, so that their rules are not blamed too.
  std::unordered_set<std::string_view> abandoned_streams_;
  bool is_past_preamble_ = false;
};

} // namespace rql::syntax
