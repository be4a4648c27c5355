// Where results go: to storage, standard output, the observer and the rules.
#pragma once

#include "core/run/actions.hpp"
#include "core/run/computation.hpp"
#include "core/run/printing.hpp"

namespace rql::run {

class Sinks {
public:
  /// Locks and creates the files.
  Sinks(const plan::Plan& plan, const pipeline::Deployment& deployment, const Computation& computation,
        const Options& options, const Report& report, Interrupts& interrupts);

  bool is_staged() const { return staged_; }
  bool is_printing() const { return printing_.is_active(); }
  bool runs_commands() const { return actions_.runs_commands(); }
  /// Whether take() has anything to do.
  bool needs_order() const;

  /// Does what any thread can, in any order. The first results must be alone in it, if anything is printed.
  void prepare(const Results& results, Printing::Text& text);
  /// Does the rest, with the results in time order.
  void take(const Results& results, Printing::Text& text);

  /// Publishes the files, and gives what there is to say of them and of the rules.
  Summary commit();

private:
  void store(const Results& results);
  void emit(const Results& results, Printing::Text& text);

  const Computation& computation_;
  const Observer& observer_;
  const plan::Plan& plan_;
  Interrupts& interrupts_;
  bool staged_ = false;
  Printing printing_;
  std::unique_ptr<storage::Session> session_;
  Actions actions_;
};

} // namespace rql::run
