// The machine has one accumulator, and each instruction combines that with an operand, a constant or a temporary. So
// (a * b + 2) / (c - d) becomes
//
//     fetch c    subtract d    keep t0    fetch a    multiply b    add 2    divide t0
//
// Each operation is rounded as it would be alone, and none changes its place, so the bits are those of the tree.
#include "core/engine/selection/chain.hpp"

#include <algorithm>
#include <utility>

namespace rql::engine {
namespace {

Instruction::Code code_of(Kind kind, bool is_reversed) {
  switch (kind) {
  case Kind::add: return Instruction::add;
  case Kind::multiply: return Instruction::multiply;
  case Kind::subtract: return is_reversed ? Instruction::subtract_from : Instruction::subtract;
  default: return is_reversed ? Instruction::divide_into : Instruction::divide;
  }
}

} // namespace

Chain::Chain(const Graph& graph, View operand) : type_(operand.shape.type) {
  const value::Scalar* const held = graph.value_of(operand);
  if (held != nullptr && !value::is_null(*held) && operand.width == 1) {
    const double constant = std::get<double>(value::convert(*held, {Type::float64}));
    program_.push_back({Instruction::fetch, Instruction::Source::constant, 0, constant});
  } else {
    program_.push_back({Instruction::fetch, Instruction::Source::operand});
    operands_.push_back(operand);
  }
}

void Chain::combine(Kind kind, Chain other) {
  // The side that needs more goes first, and the accumulator then holds it.
  const auto need = [](const Chain& chain) { return std::pair(chain.temporaries_, chain.program_.size() > 1); };
  const bool is_swapped = need(other) > need(*this);
  if (is_swapped) std::swap(*this, other);
  if (other.program_.size() == 1) return append(other, code_of(kind, is_swapped));

  const std::uint32_t kept = other.temporaries_;
  program_.push_back({Instruction::keep, Instruction::Source::temporary, kept});
  append(other, Instruction::fetch);
  program_.push_back({code_of(kind, !is_swapped), Instruction::Source::temporary, kept});
  temporaries_ = std::max(temporaries_, kept + 1);
}

/// The other's first instruction, which is a fetch, gets this code instead.
void Chain::append(const Chain& other, Instruction::Code first) {
  const std::size_t start = program_.size();
  for (Instruction instruction : other.program_) {
    if (instruction.source == Instruction::Source::operand) {
      const View operand = other.operands_[instruction.number];
      instruction.number = static_cast<std::uint32_t>(std::ranges::find(operands_, operand) - operands_.begin());
      if (instruction.number == operands_.size()) operands_.push_back(operand);
    }
    program_.push_back(instruction);
  }
  program_[start].code = first;
}

View Chain::finish(Graph& graph) && {
  return graph.blamed(graph.derive(recipe::Fuse{std::move(program_)}, {type_}, std::move(operands_)));
}

} // namespace rql::engine
