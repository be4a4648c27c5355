// The functions that random plans may call, and the search for settings that each accepts.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "apps/verify/memory_file.hpp"
#include "apps/verify/random/dice.hpp"
#include "core/host/calls.hpp"
#include "core/pipeline/deployment.hpp"

namespace rql::check {

bool is_third_party(const host::Function& function, const pipeline::Deployment& deployment);

inline bool has_modest_reach(const host::PreparedCall::Operation& operation) {
  return operation.oldest >= -200 && operation.newest <= 200;
}

/// What one plan may use.
struct Palette {
  std::vector<const host::Function*> functions;
  /// If not, it keeps to vocabulary level 1. The rewrites of passes of that level are dropped on any other plan.
  bool has_new_forms = true;
};

/// It must not outlive its deployment.
class Repertoire {
public:
  /// Every function of the deployment, or those that the filter admits.
  explicit Repertoire(const pipeline::Deployment& deployment,
                      const std::function<bool(const host::Function&)>& admits = {});

  /// Null unless it is admitted.
  const host::Function* find(std::string_view name) const;

  /// Whether the deployment has our own function of this name, admitted or not.
  bool has_bundled(std::string_view name) const;

  /// A few functions for one plan. With so few, they meet one another and the same operands often. Those of third
  /// parties are favoured, as the least tried.
  Palette palette(Dice& dice, bool has_new_forms) const;

  /// A few functions that state one kind of fact, such as a filter's sections, by which passes merge their calls.
  Palette family(Dice& dice) const;

  /// They are in no palette, since their calls can stand only as whole items.
  const std::vector<const host::Function*>& with_several_results() const { return several_; }

  struct Accepted {
    /// As a query spells them.
    std::vector<std::string> settings;
    host::PreparedCall::Operation operation = {};
    host::CallSite site = {};
    Facts facts = {};
  };

  /// Nothing declares what a function's settings mean, so this offers it plausible ones until it accepts some.
  std::optional<Accepted> find_settings(Dice& dice, const host::Function& function, const RqlOverload& overload,
                                        host::CallSite site) const;

  /// The files that settings may name, by that name.
  static const std::map<std::string, std::string>& setting_files();

  /// The query with those names replaced by paths that exist.
  std::string with_real_paths(std::string query) const;

private:
  using Functions = std::vector<const host::Function*>;

  void note_facts(const host::Function& function);

  const pipeline::Deployment& deployment_;
  Functions all_;
  Functions classic_;
  Functions others_;
  Functions third_party_;
  Functions several_;
  /// By the kind of fact.
  std::map<int, Functions> families_;
  std::map<std::string, MemoryFile> files_;
};

} // namespace rql::check
