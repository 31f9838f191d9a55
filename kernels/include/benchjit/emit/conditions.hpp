// Comparisons, and the verbs that act on their outcome.
#pragma once

#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

#include "benchjit/emit/operations.hpp"

namespace benchjit::emit {

// Only `not_less`, `not_equal` and `unordered` are true when an operand is NaN. `unordered` is for floats alone.
enum class Comparison : std::uint8_t {
  equal,
  less,
  less_equal,
  not_less,
  not_equal,
  greater,
  greater_equal,
  unordered
};

// A truth value for each lane: an opmask where the ISA has them, else lanes of all ones or all zeros.
using Condition = std::variant<Opmask, Vec>;

Condition compare(Comparison comparison, const Vec& a, const Source& b);

// Sets each lane of `dst` to all ones where the comparison holds and to zero elsewhere, on every ISA.
void compare(Comparison comparison, const Vec& dst, const Vec& a, const Source& b);

// !(x > 0), for lanes of any type.
Condition not_positive(const Vec& x);

Vec select(const Condition& condition, Vec if_true, const Vec& if_false);
void select(const Vec& dst, const Condition& condition, const Source& if_true, const Vec& if_false);
// `mask` has lanes of all ones or all zeros.
Vec select_by_bits(const Vec& mask, Vec if_true, const Vec& if_false);
void select_by_bits(const Vec& dst, const Source& mask, const Vec& if_true, const Source& if_false);
// `a`, with its sign changed where `b` is negative.
void flip_sign_by(const Vec& dst, const Vec& a, const Vec& b);
// `value` where the condition holds, and zero elsewhere.
Vec keep_where(const Condition& condition, Vec value);

// `operation(a, b)` where the condition holds, and `a` elsewhere. The operation must be an arithmetic one.
Vec compute_where(const Condition& condition, Binary operation, Vec a, const Source& b);

// Emits `body` behind a jump, so that it runs only if one of the conditions holds in some lane. Since it may be
// skipped, it must leave its results in registers that already exist. The conditions and the flags are lost.
void if_any(Generator& generator, std::vector<Condition> conditions, const std::function<void()>& body);

// sum += a * b where the condition holds. Whether it is fused depends on the ISA.
void add_product_where(const Condition& condition, const Vec& sum, const Vec& a, const Vec& b);

}  // namespace benchjit::emit
