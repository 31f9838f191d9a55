// Passes ranges through an operation's steps, and through the scales, zero points and post-ops that wrap it.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "reference/core/function_bounds.hpp"
#include "reference/core/ranges.hpp"

namespace benchjit::reference {

enum class BinaryKind : std::uint8_t { add, sub, mul, div, min, max, ge, gt, le, lt, eq, ne, select };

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

struct SumStep {
  Operand previous;  // What dst held.
  double scale;
  double zero_point;
};

struct PreluStep {
  Operand weights;
};

using ChainStep = std::variant<Function, Curve, BinaryStep, SumStep, PreluStep>;

// What becomes of a value: dst = steps((value - zero point) * scale) / scale + zero point.
struct Chain {
  Quantization src{};
  std::vector<ChainStep> steps{};
  Quantization dst{};

  bool empty() const { return src.empty() && steps.empty() && dst.empty(); }
};

// Takes `ranges`, of the strip that `walk` is at, through the chain and to the output's type.
void follow_chain(const Chain& chain, Ranges& ranges, Walk& walk, Leeway leeway, Expected& expected);

// The same for an operation's results, which have yet to be rounded to their arithmetic, and which it may flush.
void finish_results(const Chain& chain, Ranges& results, Walk& walk, Leeway leeway, Expected& expected);

}  // namespace benchjit::reference
