// A chain is an operation's steps together with its scales, zero points and post-ops. This follows one element through
// a chain, and finds the values that it may end with.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "reference/core/allowed.hpp"
#include "reference/core/function_bounds.hpp"
#include "reference/core/walk.hpp"

namespace benchjit::reference {

enum class BinaryKind : std::uint8_t { add, sub, mul, div, min, max, ge, gt, le, lt, eq, ne, select, prelu };

// Whether the operation rounds its result. The others only compare or choose.
inline bool has_rounding(BinaryKind kind) { return kind <= BinaryKind::div || kind == BinaryKind::prelu; }

// Calls `action` with the function, for all but `select`.
template <class Real, class Action>
void with_binary(BinaryKind kind, const Action& action) {
  using enum BinaryKind;
  switch (kind) {
    case add: return action([](Real x, Real y) { return x + y; });
    case sub: return action([](Real x, Real y) { return x - y; });
    case mul: return action([](Real x, Real y) { return x * y; });
    case div: return action([](Real x, Real y) { return x / y; });
    case prelu: return action([](Real x, Real y) { return x * (x > 0 ? 1 : y); });
    case min: return action([](Real x, Real y) { return std::isnan(x) ? x : (x < y ? x : y); });
    case max: return action([](Real x, Real y) { return std::isnan(x) ? x : (x > y ? x : y); });
    case ge: return action([](Real x, Real y) -> Real { return x >= y ? 1 : 0; });
    case gt: return action([](Real x, Real y) -> Real { return x > y ? 1 : 0; });
    case le: return action([](Real x, Real y) -> Real { return x <= y ? 1 : 0; });
    case lt: return action([](Real x, Real y) -> Real { return x < y ? 1 : 0; });
    case eq: return action([](Real x, Real y) -> Real { return x == y ? 1 : 0; });
    default: return action([](Real x, Real y) -> Real { return x != y ? 1 : 0; });
  }
}

// A stored value stands for (value - zero point) * scale.
struct Quantization {
  std::optional<Operand> scales{};
  std::optional<Operand> zero_points{};

  bool empty() const { return !scales && !zero_points; }
};

struct BinaryStep {
  BinaryKind kind;
  Operand operand;
  Quantization quantization{};
  std::optional<Operand> condition{};  // For `select`.
};

// An addition or a subtraction in which one side or both is a product. A kernel may fuse either product with it.
struct MultiplyAddStep {
  std::optional<BinaryStep> product;
  BinaryStep sum;
};

// As a step, a Quantization means x / scale + zero point. Only `Stages` makes the last two kinds of step.
using ChainStep = std::variant<Curve, BinaryStep, MultiplyAddStep, Quantization>;

// What becomes of a value: dst = steps((value - zero point) * scale) / scale + zero point.
struct Chain {
  Quantization src{};
  std::vector<ChainStep> steps{};
  Quantization dst{};
};

// A chain as a flat list of steps. Steps that a kernel may fuse into one instruction are one step here.
class Stages {
 public:
  Stages(const Chain& chain, Arithmetic arithmetic, Type output);

  // What is allowed of the element `at`, which enters the chain as `x`.
  Allowed follow(Bounded x, const Element& at, Rule rule) const;

  // The same for an operation's result, which has yet to be rounded to the arithmetic, and which it may flush.
  Allowed finish(Bounded result, const Element& at, Rule rule) const;

  const std::vector<ChainStep>& steps(Rule rule) const { return rule == Rule::full ? fused_ : apart_; }
  Arithmetic arithmetic() const { return arithmetic_; }

  // The type that a step's result is rounded to, if nothing comes between.
  std::optional<Type> output_of(const Curve& step, Rule rule) const {
    return &step == std::get_if<Curve>(&steps(rule).back()) ? std::optional(output_) : std::nullopt;
  }

  // Whether each step may add a small error of its own. The loose rule allows that, since other libraries reorder the
  // steps and compute in f32 whatever the source's type.
  bool may_drift(Rule rule) const { return rule == Rule::loose && !(is_one_step_ && arithmetic_.type == Type::f32); }

 private:
  Bounded follow_onnx(Bounded x, const Element& at, Rule rule) const;

  std::vector<ChainStep> fused_;
  std::vector<ChainStep> apart_;  // The steps for the loose rule, whose tolerance already covers fusing.
  Arithmetic arithmetic_;
  Type output_;
  bool is_one_step_;
  std::optional<std::size_t> dst_zero_points_;  // The operand's index.
};

}  // namespace benchjit::reference
