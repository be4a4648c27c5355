// The definitions that a query has so far, and what their calls stand for.
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "core/syntax/definitions/definition.hpp"

namespace rql::syntax {

/// Every member throws Error(Fault::syntax) at a mistake.
class Definitions {
public:
  /// The files of the origins must stay where they are. It adds the calls.
  explicit Definitions(Origins& origins) : origins_(origins) {}

  const std::deque<Definition>& all() const { return all_; }

  void add_constant(std::string_view name) { constants_.insert(name); }
  /// Reads a DEFINE, and checks that its body sees nothing but its parameters and what came before.
  void add(std::span<const Piece> statement);

  bool has_call(std::span<const Piece> statement) const;
  /// The SELECTs that the statement's calls in FROM stand for, and last the statement itself.
  std::vector<Pieces> expand(std::span<const Piece> statement);

  [[noreturn]] void fail(const Piece& at, std::string message, std::vector<std::string> help = {}) const;

private:
  using Arguments = std::vector<std::span<const Piece>>;

  /// Where some tokens stand: in a statement, or in a body for one call.
  struct Scope {
    /// How many definitions it sees.
    std::size_t visible;
    const Definition* definition = nullptr;
    std::vector<Pieces> arguments = {};
    std::uint32_t call = 0;
  };

  /// A name by which a list may refer to the stream that a call in its FROM has made.
  struct Nickname {
    std::string_view name;
    std::string_view stream;
  };

  std::size_t read_parameters(std::span<const Piece> statement, Definition& definition) const;
  void check_body(const Definition& definition) const;
  void note_uses(Definition& definition, std::span<const Piece> pieces, Expected start, int depth) const;

  /// The position of the definition that a token calls, or none.
  std::optional<std::size_t> called_at(std::span<const Piece> pieces, std::size_t at, std::size_t visible) const;
  /// Moves `at` from the name of a call to its closing parenthesis.
  Arguments read_arguments(std::span<const Piece> pieces, std::size_t& at, const Definition& called) const;

  Pieces expand(std::span<const Piece> pieces, Expected start, const Scope& scope);
  void refuse_capture(const Piece& name, const Scope& scope) const;
  Pieces expand_call(std::size_t called, const Piece& name, const Arguments& given, const Scope& scope,
                     std::vector<Nickname>& nicknames);
  /// Adds a statement for a SELECT that has no STREAM, and gives the name of its stream.
  Piece add_stream(const Piece& name, Pieces select);
  void apply_nicknames(Pieces& select, std::span<const Nickname> nicknames) const;
  void charge(const Piece& at, std::size_t pieces);

  Origins& origins_;
  std::deque<Definition> all_;
  /// By name, in lower case.
  std::unordered_map<std::string, std::vector<std::size_t>> positions_;
  std::set<std::string_view> constants_;

  std::vector<Pieces> statements_;
  std::deque<std::string> stream_names_;
  std::int64_t pieces_made_ = 0;
  int depth_ = 0;
};

} // namespace rql::syntax
