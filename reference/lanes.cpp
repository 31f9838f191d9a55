#include "reference/lanes.hpp"

#include <cstring>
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
      case bit_and: return a & b;
      case bit_or: return a | b;
      case bit_xor: return a ^ b;
      case bit_andn: return ~a & b;
      case cmp_eq: return truth(number(a) == number(b));
      case cmp_lt: return truth(number(a) < number(b));
      case cmp_le: return truth(number(a) <= number(b));
      case select: return (a & c) | (b & ~c);
      case broadcast: return element(inputs_.a, 0);
      case reduce_add: return bits(tree_sum(0, 1));
      case simd_size: return bits(static_cast<Term>(problem_.width));
      case lane_id: return bits(static_cast<Term>(lane));
      default: break;
    }
    if constexpr (floating) {
      return float_result(a, b, c);
    } else {
      return integer_result(a, b, c);
    }
  }

 private:
  static constexpr bool floating = std::is_floating_point_v<Lane>;
  // Unsigned arithmetic wraps.
  using Term = std::conditional_t<floating, Lane, Bits>;

  static Lane number(Bits value) { return std::bit_cast<Lane>(value); }
  static Term term(Bits value) { return std::bit_cast<Term>(value); }
  static Bits bits(Term value) { return std::bit_cast<Bits>(value); }
  static Bits truth(bool holds) { return holds ? ~Bits{0} : 0; }

  static Bits element(const void* elements, std::size_t lane) {
    Bits value = 0;
    if (elements != nullptr) std::memcpy(&value, static_cast<const Bits*>(elements) + lane, sizeof value);
    return value;
  }

  // Of every `step`th lane from `first`. Halving adds the farthest lanes first, so its last sum is of even and odd.
  Term tree_sum(std::size_t first, std::size_t step) const {
    if (step == problem_.width) return term(element(inputs_.a, first));
    return tree_sum(first, 2 * step) + tree_sum(first + step, 2 * step);
  }

  Bits float_result(Bits a, Bits b, Bits c) const {
    switch (problem_.operation) {
      case LaneOperation::div: return bits(term(a) / term(b));
      case LaneOperation::fma:
        return bits(problem_.fused ? std::fma(term(a), term(b), term(c)) : term(a) * term(b) + term(c));
      case LaneOperation::abs: return bits(std::fabs(term(a)));
      case LaneOperation::neg: return bits(-term(a));
      default: throw std::invalid_argument("floats can't be shifted");
    }
  }

  Bits integer_result(Bits a, Bits b, Bits c) const {
    switch (problem_.operation) {
      case LaneOperation::fma: return a * b + c;
      case LaneOperation::abs: return number(a) > 0 || std::is_unsigned_v<Lane> ? a : 0 - a;
      case LaneOperation::neg: return 0 - a;
      case LaneOperation::shl: return a << problem_.shift;
      case LaneOperation::shr: return static_cast<Bits>(number(a) >> problem_.shift);
      default: throw std::invalid_argument("integers can't be divided");
    }
  }

  const LaneProblem& problem_;
  const LaneInputs& inputs_;
};

}  // namespace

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
