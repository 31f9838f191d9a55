#include "reference/core/numbers.hpp"

#include <gtest/gtest.h>

#include <array>
#include <numeric>
#include <vector>

#include "reference/core/allowed.hpp"

namespace benchjit::reference {
namespace {

// IEEE 754's own formula, for a 16-bit format.
double decode(unsigned bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const auto exponent = static_cast<int>((bits & 0x7fff) >> fraction_bits);
  const double fraction = std::ldexp(bits & ((1U << fraction_bits) - 1), -fraction_bits);
  const double special = fraction == 0 ? infinity : NAN;
  const double finite = exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
  return ((bits & 0x8000) != 0 ? -1 : 1) * (exponent == 2 * bias + 1 ? special : finite);
}

constexpr auto half_types = std::to_array<std::pair<Type, int>>({{Type::f16, 10}, {Type::bf16, 7}});

TEST(Numbers, EveryHalfWidensToItsValueAndRoundsBackToItself) {
  for (const auto& [type, fraction_bits] : half_types) {
    for (unsigned bits = 0; bits <= 0xffff; ++bits) {
      const double value = Number{type, bits}.value();
      if (std::isnan(decode(bits, fraction_bits))) {
        ASSERT_TRUE(std::isnan(value) && Number::rounded(type, value).is_nan()) << bits;
      } else {
        ASSERT_EQ(value, decode(bits, fraction_bits)) << bits;
        ASSERT_EQ(Number::rounded(type, value).bits, bits);
      }
    }
  }
}

TEST(Numbers, EveryTieBetweenHalvesGoesToTheEvenOne) {
  for (const auto& [type, fraction_bits] : half_types) {
    const auto infinite = static_cast<unsigned>(Number::rounded(type, infinity).bits);
    for (unsigned low = 0; low < infinite; ++low) {
      const double value = decode(low, fraction_bits);
      const double gap =
          low + 1 < infinite ? decode(low + 1, fraction_bits) - value : value - decode(low - 1, fraction_bits);
      const auto tie = static_cast<float>(value + gap / 2);
      ASSERT_EQ(Number::rounded(type, tie).bits, low + low % 2);
      ASSERT_EQ(Number::rounded(type, std::nextafter(tie, 0.0F)).bits, low);
      ASSERT_EQ(Number::rounded(type, -std::nextafter(tie, INFINITY)).bits, 0x8000 + low + 1);
    }
  }
}

TEST(Numbers, ArraysOfF16AreConvertedAsSingleValuesAre) {
  std::vector<std::uint16_t> halves(0x10000 + 7);
  std::iota(halves.begin(), halves.end(), std::uint16_t{0});
  std::vector<float> values(halves.size());
  widen_all(Type::f16, halves.data(), halves.size(), values.data());
  std::vector<float> near_ties;
  for (std::size_t i = 0; i < halves.size(); ++i) {
    const float single = F16::widen(halves[i]);
    ASSERT_TRUE(std::isnan(single) ? std::isnan(values[i]) : F16::narrow(values[i]) == halves[i] && values[i] == single)
        << i;
    const float tie = single + std::copysign(static_cast<float>(Spacing::of(Type::f16).at(single) / 2), single);
    near_ties.insert(near_ties.end(), {single, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie)});
  }
  std::vector<std::uint16_t> rounded(near_ties.size());
  round_all(near_ties.data(), near_ties.size(), Type::f16, rounded.data());
  for (std::size_t i = 0; i < rounded.size(); ++i) {
    ASSERT_TRUE(std::isnan(near_ties[i]) ? std::isnan(F16::widen(rounded[i])) : rounded[i] == F16::narrow(near_ties[i]))
        << near_ties[i];
  }
}

TEST(Numbers, ANanWithOnlyLowBitsSetStaysNan) {
  const auto nan = std::bit_cast<float>(0x7f800001);
  EXPECT_TRUE(std::isnan(BF16::widen(BF16::narrow(nan))));
  EXPECT_TRUE(std::isnan(F16::widen(F16::narrow(nan))));
}

TEST(Numbers, ADoubleIsRoundedOnce) {
  EXPECT_EQ(Number::rounded(Type::bf16, 1 + 0x1p-8 + 0x1p-40).value(), 1 + 0x1p-7);
  EXPECT_EQ(Number::rounded(Type::f16, 1 + 0x3p-11 - 0x1p-40).value(), 1 + 0x1p-10);
  EXPECT_EQ(Number::rounded(Type::s8, 2.5 + 0x1p-40).value(), 3);
  EXPECT_EQ(Number::rounded(Type::bf16, 1e300).value(), infinity);
}

TEST(Numbers, EveryEightBitFloatRoundsBackToItselfAndItsTiesGoToEven) {
  for (const auto& [type, largest] : {std::pair(Type::f8_e5m2, 0x7bU), std::pair(Type::f8_e4m3, 0x7eU)}) {
    for (unsigned low = 0; low < largest; ++low) {
      const double value = Number{type, low}.value();
      const double tie = (value + Number{type, low + 1}.value()) / 2;
      ASSERT_EQ(Number::rounded(type, -value).bits, 0x80 + low);
      ASSERT_EQ(Number::rounded(type, tie).bits, low + low % 2);
      ASSERT_EQ(Number::rounded(type, tie * 0.99).bits, low);
      ASSERT_EQ(Number::rounded(type, tie * 1.01).bits, low + 1);
    }
  }
}

// The bytes are those that oneDNN 3.13's reorder gives.
TEST(Numbers, EightBitFloatsRoundThroughF16AndDontSaturate) {
  struct Case {
    float value;
    unsigned e5m2;
    unsigned e4m3;
  };
  for (const Case& one :
       {Case{1.12501F, 0x3c, 0x39}, Case{1.37499F, 0x3e, 0x3b}, Case{1.06251F, 0x3c, 0x38}, Case{464.1F, 0x5f, 0x7e},
        Case{464.2F, 0x5f, 0x7f}, Case{61420, 0x7b, 0x7f}, Case{61439, 0x7c, 0x7f}, Case{-INFINITY, 0xfc, 0xff},
        Case{NAN, 0x7e, 0x7f}, Case{0x1.0001p-10F, 0x14, 0}}) {
    EXPECT_EQ(F8E5M2::narrow(one.value), one.e5m2) << one.value;
    EXPECT_EQ(F8E4M3::narrow(one.value), one.e4m3) << one.value;
  }
  EXPECT_EQ(F8E4M3::widen(0x7e), 448);
  EXPECT_EQ(F8E4M3::widen(0x01), 0x1p-9F);
}

TEST(Numbers, IntegersRoundToEvenSaturateAndMakeNanZero) {
  EXPECT_EQ(S8::narrow(-1.5F), -2);
  EXPECT_EQ(S8::narrow(2.5F), 2);
  EXPECT_EQ(S8::narrow(127.5F), 127);
  EXPECT_EQ(S8::narrow(-INFINITY), -128);
  EXPECT_EQ(S8::narrow(NAN), 0);
  EXPECT_EQ(U8::narrow(-3.0F), 0);
  EXPECT_EQ(U8::narrow(1e9F), 255);
  EXPECT_EQ(S32::narrow(2147483648.0), 2147483647);
  EXPECT_EQ(S32::narrow(16777217.0), 16777217);
  EXPECT_EQ(Number::rounded(Type::s64, 1e30).ordinal(), std::numeric_limits<std::int64_t>::max());
}

TEST(Numbers, OrdinalsOfNeighboursDifferByOne) {
  EXPECT_EQ(Number::rounded(Type::f32, -0.0).ordinal(), 0);
  EXPECT_EQ(Number::rounded(Type::f32, -0x1p-149).ordinal(), -1);
  EXPECT_EQ(Number::rounded(Type::bf16, 1.0078125).ordinal() - Number::rounded(Type::bf16, 1).ordinal(), 1);
  EXPECT_EQ(Number::rounded(Type::s8, -5).ordinal(), -5);
}

TEST(Numbers, ValuesAreTheSameOnlyUpToNanAndOptionallyTheSignOfZero) {
  for (const Type type : {Type::f32, Type::bf16, Type::f16, Type::f64, Type::f8_e5m2}) {
    const auto same = [&](double a, double b, ZeroSigns zero_signs) {
      Allowed allowed = Allowed::only(Number::rounded(type, a));
      allowed.zero_signs = zero_signs;
      return allowed.accepts(Number::rounded(type, b));
    };
    EXPECT_TRUE(same(NAN, -NAN, ZeroSigns::differ));
    EXPECT_FALSE(same(NAN, infinity, ZeroSigns::equal));
    EXPECT_FALSE(same(0.0, -0.0, ZeroSigns::differ));
    EXPECT_TRUE(same(0.0, -0.0, ZeroSigns::equal));
    EXPECT_FALSE(same(1, -1, ZeroSigns::equal));
  }
}

}  // namespace
}  // namespace benchjit::reference
