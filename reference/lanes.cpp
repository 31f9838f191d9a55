#include "reference/lanes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace benchjit::reference {
namespace {

// Lanes travel as bits, so that a NaN that is only moved stays the NaN it was.
template <class Lane>
class LaneMath {
 public:
  using Bits = std::conditional_t<sizeof(Lane) == 4, std::uint32_t, std::uint64_t>;

  LaneMath(const LaneProblem& problem, const LaneInputs& inputs) : problem_(problem), inputs_(inputs) {}

  Bits result(std::size_t lane) const {
    using enum LaneOperation;
    const Bits a = element(inputs_.a, lane);
    const Bits b = element(inputs_.b, lane);
    const Bits c = element(inputs_.c, lane);
    switch (problem_.operation) {
      case add: return bits(term(a) + term(b));
      case sub: return bits(term(a) - term(b));
      case mul: return bits(term(a) * term(b));
      case min: return number(a) < number(b) ? a : b;
      case max: return number(a) > number(b) ? a : b;
      case min_or_nan: return number(a) < number(b) || is_nan(a) ? a : b;
      case max_or_nan: return number(a) > number(b) || is_nan(a) ? a : b;
      case look_up: return std::bit_cast<std::uint32_t>(table_entry(a % 32));
      case bit_and: return a & b;
      case bit_or: return a | b;
      case bit_xor: return a ^ b;
      case bit_andn: return ~a & b;
      case cmp_eq: return truth(number(a) == number(b));
      case cmp_lt: return truth(number(a) < number(b));
      case cmp_le: return truth(number(a) <= number(b));
      case cmp_ne: return truth(number(a) != number(b));
      case cmp_gt: return truth(number(a) > number(b));
      case cmp_ge: return truth(number(a) >= number(b));
      case fma: return fused(term(a), term(b), term(c));
      case fms: return fused(term(a), term(b), -term(c));
      case fnma: return fused(-term(a), term(b), term(c));
      case fnms: return fused(-term(a), term(b), -term(c));
      case select: return (a & c) | (b & ~c);
      case broadcast: return element(inputs_.a, 0);
      case reduce_add: return bits(tree_sum(0, 1));
      case simd_size: return bits(static_cast<Term>(problem_.width));
      case lane_id: return bits(static_cast<Term>(lane));
      default: break;
    }
    if constexpr (floating) {
      return float_result(a, b);
    } else {
      return integer_result(a);
    }
  }

 private:
  static constexpr bool floating = std::is_floating_point_v<Lane>;
  // Unsigned arithmetic wraps.
  using Term = std::conditional_t<floating, Lane, Bits>;

  static Lane number(Bits value) { return std::bit_cast<Lane>(value); }
  static Term term(Bits value) { return std::bit_cast<Term>(value); }
  static Bits bits(Term value) { return std::bit_cast<Bits>(value); }
  static bool is_nan(Bits value) { return floating && std::isnan(number(value)); }
  static Bits truth(bool holds) { return holds ? ~Bits{0} : 0; }

  static Bits element(const void* elements, std::size_t lane) {
    Bits value = 0;
    if (elements != nullptr) std::memcpy(&value, static_cast<const Bits*>(elements) + lane, sizeof value);
    return value;
  }

  // Sums every `step`th lane from `first`, in a kernel's order. A kernel adds a vector's upper half to its lower half
  // again and again, so its last addition joins the even lanes and the odd ones.
  Term tree_sum(std::size_t first, std::size_t step) const {
    if (step == problem_.width) return term(element(inputs_.a, first));
    return tree_sum(first, 2 * step) + tree_sum(first + step, 2 * step);
  }

  Bits fused(Term a, Term b, Term c) const {
    if constexpr (floating) {
      if (problem_.fused) return bits(std::fma(a, b, c));
    }
    return bits(a * b + c);
  }

  Bits float_result(Bits a, Bits b) const {
    switch (problem_.operation) {
      case LaneOperation::div: return bits(term(a) / term(b));
      case LaneOperation::scale:
        if (!std::isfinite(term(b))) return bits(std::numeric_limits<Term>::quiet_NaN());
        return bits(std::ldexp(term(a), static_cast<int>(std::clamp<Term>(std::floor(term(b)), -5000, 5000))));
      case LaneOperation::sqrt: return bits(std::sqrt(term(a)));
      case LaneOperation::round: return bits(std::nearbyint(term(a)));
      case LaneOperation::floor: return bits(std::floor(term(a)));
      case LaneOperation::ceil: return bits(std::ceil(term(a)));
      case LaneOperation::trunc: return bits(std::trunc(term(a)));
      case LaneOperation::reciprocal: return bits(1 / term(a));
      case LaneOperation::to_integer:
        return std::fabs(term(a)) < 0x1p31 ? static_cast<std::uint32_t>(std::lrint(term(a))) : 0x80000000;
      case LaneOperation::abs: return bits(std::fabs(term(a)));
      case LaneOperation::neg: return bits(-term(a));
      default: throw std::invalid_argument("this operation isn't for floats");
    }
  }

  Bits integer_result(Bits a) const {
    switch (problem_.operation) {
      case LaneOperation::to_float: return std::bit_cast<std::uint32_t>(static_cast<float>(number(a)));
      case LaneOperation::abs: return number(a) > 0 || std::is_unsigned_v<Lane> ? a : 0 - a;
      case LaneOperation::neg: return 0 - a;
      case LaneOperation::shl: return a << problem_.shift;
      case LaneOperation::shr: return static_cast<Bits>(number(a) >> problem_.shift);
      default: throw std::invalid_argument("this operation isn't for integers");
    }
  }

  const LaneProblem& problem_;
  const LaneInputs& inputs_;
};

// The bound is that of rcpps in the CPU manuals. A subnormal input may count as zero, and so may a result that is
// nearly subnormal.
bool is_estimate_of_reciprocal(float a, float estimate) {
  constexpr double error = 1.5 * 0x1p-12;
  if (std::signbit(a) != std::signbit(estimate)) return false;
  if (std::fpclassify(a) == FP_SUBNORMAL && std::isinf(estimate)) return true;
  if (std::fabs(a) >= 0x1p126 * (1 - error) && estimate == 0) return true;
  return std::fabs(static_cast<double>(a) * estimate - 1) <= error;
}

}  // namespace

bool is_also_right(LaneOperation operation, const Number& a, const Number& expected, const Number& got) {
  using enum LaneOperation;
  const bool takes_either = operation == min_or_nan || operation == max_or_nan;
  if (operation > reciprocal && operation != reduce_add && !takes_either) return false;
  if (expected.is_nan()) return got.is_nan();
  const auto single = [](const Number& value) { return std::bit_cast<float>(static_cast<std::uint32_t>(value.bits)); };
  if (operation == reciprocal) return is_estimate_of_reciprocal(single(a), single(got));
  // A tie between the two zeros may go to either.
  const std::uint64_t sign = std::uint64_t{1} << (8 * bytes_of(a.type) - 1);
  return takes_either && (expected.bits | got.bits) == sign && (a.type == Type::f32 || a.type == Type::f64);
}

void compute_lanes(const LaneProblem& problem, const LaneInputs& inputs, void* results) {
  with_format(problem.type, [&]<class Format>(Format) {
    using Lane = typename Format::Stored;
    if constexpr (sizeof(Lane) < 4) {
      throw std::invalid_argument("a lane has 4 or 8 bytes");
    } else {
      const LaneMath<Lane> math(problem, inputs);
      for (std::size_t lane = 0; lane < problem.width; ++lane) {
        Number{problem.type, math.result(lane)}.store(results, lane);
      }
    }
  });
}

}  // namespace benchjit::reference
