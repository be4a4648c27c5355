// Preparing a call: a function with a life cycle checks its settings, and makes the prototype of its instances.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <rql/axis.hpp>
#include <rql/facts.hpp>

#include "core/host/functions.hpp"
#include "core/plan/plan.hpp"

namespace rql::host {

/// All that a function learns of one call. Equal sites give equal results.
struct CallSite {
  std::vector<OptionValue> settings;
  /// The rest are as in RqlCall.
  Fraction interval;
  std::int64_t width = 0;
  bool covers_blocks = false;
  /// For each setting, whether it was written as a duration. prepare() fills this in, and the next.
  std::vector<bool> durations = {};
  /// For each setting, the bytes of its numbers if it is a list.
  std::vector<std::string> lists = {};
  /// Of an operator's operand, as text; empty if it has none.
  std::string axis = {};

  friend auto operator<=>(const CallSite&, const CallSite&) = default;
};

/// Immutable, so threads may share it. It must not outlive its function.
class PreparedCall {
public:
  /// What a stream operator has declared, checked. See RqlOperation.
  struct Operation {
    Fraction interval;
    std::int64_t oldest = 0;
    std::int64_t newest = 0;
    bool pads = false;
    std::int64_t slots = 0;
    RqlEdges edges = RQL_EDGES_NONE;
    bool sees_nulls = false;
    std::optional<SlotAxis> axis = {};
    /// One to a line; empty if it gives none.
    std::string slot_names = {};
  };

  /// How it takes a wide column. See RqlCall.
  struct Slots {
    bool takes_all = false;
    /// If not 0, the only number of slots that it takes.
    std::int64_t count = 0;
    double bytes_for_each = 0;
    std::int64_t results = 1;
  };

  struct Refusal {
    /// Beyond the settings if it concerns the whole call.
    std::size_t setting;
    std::string reason;
  };

  /// Throws a Refusal.
  PreparedCall(const Function& function, const RqlOverload& overload, CallSite site);

  const Function& function() const { return function_; }
  const RqlOverload& overload() const { return overload_; }
  const CallSite& site() const { return site_; }
  const void* prototype() const { return prototype_.get(); }
  const Operation& operation() const { return operation_; }
  const Slots& slots() const { return slots_; }
  bool ends_early() const { return ends_early_; }
  bool skips_nulls() const { return skips_nulls_; }
  const Facts& facts() const { return facts_; }
  double instance_bytes() const { return instance_bytes_; }

private:
  const Function& function_;
  const RqlOverload& overload_;
  CallSite site_;
  std::unique_ptr<void, Release> prototype_;
  Operation operation_;
  Slots slots_;
  bool ends_early_ = false;
  bool skips_nulls_ = false;
  Facts facts_;
  double instance_bytes_ = 0;
};

/// The operands of a call that come before its settings.
std::span<const plan::NodeId> arguments_of(const plan::Plan& plan, plan::NodeId call);
std::vector<OptionValue> settings_of(const plan::Plan& plan, plan::NodeId call);
/// Fills in the durations and the lists of a site that has its settings.
void describe_settings(const plan::Plan& plan, plan::NodeId call, CallSite& site);

/// A prepared call, or why there is none. Lines of the refusal after the first are advice.
struct Preparation {
  /// Null if the function refused, or has no life cycle.
  std::shared_ptr<const PreparedCall> call = {};
  std::string refusal = {};
  /// The setting at fault, or the call.
  plan::NodeId refused_at = plan::NodeId::none;
};

Preparation prepare(const plan::Plan& plan, plan::NodeId call, const Function& function, const RqlOverload& overload,
                    CallSite site);

/// The width for which the aggregates of these blocks are checked: the longest, or if that is not known a long one.
std::int64_t block_width(const plan::Plan& plan, plan::NodeId every, const Fraction& input_interval);

/// For a call in an expression of a stream whose interval is known. `operands` are the shapes of its operands, with or
/// without the settings. Throws std::invalid_argument if the node is no such call.
Preparation prepare_call(const plan::Plan& plan, const Functions& functions, plan::NodeId call,
                         std::span<const Shape> operands);

/// For an operator_call whose operand has this interval and so many slots, all numeric. Their axis is looked up.
Preparation prepare_operator(const plan::Plan& plan, const Functions& functions, plan::NodeId call,
                             const Fraction& interval, std::int64_t slots);

} // namespace rql::host
