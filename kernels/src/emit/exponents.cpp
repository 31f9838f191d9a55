#include "emit/exponents.hpp"

#include <cmath>

namespace benchjit::emit {
namespace {

template <class Emit>
Group each_result(Group x, const Emit& emit) {
  return map_parts(std::move(x), [&](const Vec& part, std::size_t) {
    Vec result = result_for(part);
    emit(part.generator(), result, part);
    return result;
  });
}

}  // namespace

Group exponent_of(Group x) {
  return each_result(std::move(x), [](Generator& g, const Vec& dst, const Vec& a) { g.vgetexpps(dst, a); });
}

Group mantissa_of(Group x) {
  constexpr std::uint8_t from_one_to_two_and_nan_if_negative = 0b1100;
  return each_result(std::move(x), [](Generator& g, const Vec& dst, const Vec& a) {
    g.vgetmantps(dst, a, from_one_to_two_and_nan_if_negative);
  });
}

Group fraction_of(Group x, int bits) {
  constexpr int round_down = 0b1001;
  return each_result(std::move(x), [&](Generator& g, const Vec& dst, const Vec& a) {
    g.vreduceps(dst, a, static_cast<std::uint8_t>(bits << 4 | round_down));
  });
}

// Only an instruction on zmm registers can carry its own rounding mode.
Group steps_in(Group x, int bits) {
  const Group shifter = constant(x, std::ldexp(1.5, 23 - bits));
  return each_result(std::move(x), [&](Generator& g, const Vec& dst, const Vec& a) {
    g.vaddps(Xbyak::Zmm(dst.getIdx()) | g.T_rd_sae, Xbyak::Zmm(a.getIdx()), Xbyak::Zmm(shifter.parts()[0].getIdx()));
  });
}

Group magnitude_up_to(Group x, double limit) {
  constexpr std::uint8_t least_magnitude_without_sign = 0b1010;
  return each_result(std::move(x), [&](Generator& g, const Vec& dst, const Vec& a) {
    // Sapphire Rapids waits for this instruction's destination, as if it were read.
    if (!Source(a).is(dst)) clear(dst);
    g.vrangeps(dst, a, splat(a, limit).operand(), least_magnitude_without_sign);
  });
}

}  // namespace benchjit::emit
