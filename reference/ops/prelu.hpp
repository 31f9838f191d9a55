// PReLU and its gradients, a strip at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "reference/core/layout.hpp"
#include "reference/core/numbers.hpp"
#include "reference/core/strips.hpp"

namespace benchjit::reference {

struct PreluProblem {
  Type src_type;
  Type weights_type;
  Layout src;
  Layout weights;
};

// Whole tensors. The forward formula is the backward one with x for dy, so `passed` is the source or diff_dst.
struct PreluInputs {
  const void* src;
  const void* weights;
  const void* passed;
};

// The native conversion to bf16 makes a product below the smallest normal a zero of its sign. No other type may.
enum class TinyProducts : std::uint8_t { kept, flushed };

// One slope's gradient, with no error worth the name.
class Sum {
 public:
  void add(double term, double magnitude);
  void add(const Sum& other);

  double value() const;

  // The sum of the sizes of the terms whose operands were finite.
  double magnitude() const { return magnitude_; }

 private:
  double value_ = 0;
  double lost_ = 0;  // To rounding.
  double magnitude_ = 0;
};

// One for each thread. What it returns is for the current strip, and lasts until the next call.
class Prelu {
 public:
  struct Terms {
    std::span<double> values;
    std::span<double> magnitudes;
  };

  // Keeps a reference.
  explicit Prelu(const PreluProblem& problem) : problem_(problem), strips_(problem.src, problem.weights) {}

  // Of the source, with the weights as partners.
  Strips& strips() { return strips_; }

  // `x > 0 ? passed : w * passed`, and zero in padding. `out` is the strip's own place, and may be in `passed`.
  void apply(const PreluInputs& inputs, void* out, TinyProducts tiny = TinyProducts::kept);

  // `x > 0 ? 0 : x * dy`, and zero in padding.
  Terms terms(const PreluInputs& inputs);

  // Adds each term to its slope's sum. `sums` is laid out as the weights are.
  void add_terms(const PreluInputs& inputs, std::span<Sum> sums);

 private:
  template <class Wide>
  const Wide* slopes(const void* weights);

  const PreluProblem& problem_;
  Strips strips_;
  StripValues stored_slopes_;
  StripValues wide_slopes_;
  alignas(64) std::array<double, Strips::max_size> terms_;
  alignas(64) std::array<double, Strips::max_size> magnitudes_;
};

}  // namespace benchjit::reference
