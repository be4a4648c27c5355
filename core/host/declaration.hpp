// The parts of a DECLARE that a reader needs, or that a file's header suggests.
#pragma once

#include <rql/fraction.hpp>

#include "core/host/written_options.hpp"
#include "core/plan/plan.hpp"
#include "core/value/records.hpp"

namespace rql::host {

struct Declaration {
  std::string stream;
  value::Schema schema;
  /// 0 if a header does not give one.
  Fraction interval;
  std::string path;
  /// What follows the path, as in " ONESHOT".
  std::string options = {};
  /// The options of its WITH clause. `format`, `baud` and `start` are the host's, and the rest are the reader's.
  WrittenOptions with = {};
  /// More of that clause, as a reader spelt it.
  std::string suggested = {};
  /// The keyword before the path.
  std::string kind = "FILE";

  /// Null if the option is not given.
  const WrittenOption* find(std::string_view name) const;
  /// The `format` option in lower case; or else "text" or "binary" if the keyword says which; or else "".
  std::string format() const;

  /// The advice, with this declaration's other options added to its "WITH (...)", so that it can be copied whole.
  std::string completed(std::string advice) const;

  /// The statement, on one line.
  std::string to_string() const;
};

Declaration declaration_of(const plan::Plan& plan, plan::NodeId source);

/// A floating source without a file. Unlike a DECLARE, it may have any names, and a RATIONAL.
plan::NodeId declare_source(plan::Plan& plan, std::string_view name, const value::Schema& schema,
                            const Fraction& interval);

} // namespace rql::host
