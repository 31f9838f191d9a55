#include "driver/harness/value_pools.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "driver/base/bulk_writes.hpp"
#include "driver/base/random.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::driver {
namespace {

using reference::Number;

using Word = std::uint64_t;

constexpr std::size_t pool_elements = 8192;
constexpr std::size_t stretch_elements = 1024;

// Flips those free bits that `key` has, in whole words. Without a place, the result lasts until this thread's next
// call.
const std::byte* with_bits_flipped(const std::byte* values, const std::byte* free_bits, std::size_t bytes, Word key,
                                   std::byte* place) {
  using UnalignedWord [[gnu::aligned(1), gnu::may_alias]] = Word;
  alignas(64) thread_local std::array<std::byte, stretch_elements * sizeof(Word)> room;
  if (place == nullptr) place = room.data();
  reference::for_each_lane((bytes + sizeof(Word) - 1) / sizeof(Word), [=](std::size_t i) {
    reinterpret_cast<UnalignedWord*>(place)[i] = reinterpret_cast<const UnalignedWord*>(values)[i] ^
                                                 (reinterpret_cast<const UnalignedWord*>(free_bits)[i] & key);
  });
  return place;
}

// A value of a pool, and those of its bits that may be anything without changing what kind of value it is.
struct Sample {
  Number number;
  std::uint64_t free_bits = 0;
};

class ValueMaker {
 public:
  ValueMaker(DataType type, std::uint64_t seed) : info_(info(type)), type_(to_reference(type)), random_(seed) {}

  Sample make(Spread spread) {
    switch (spread) {
      case Spread::wild: return wild();
      case Spread::ordinary: return random_.below(32) == 0 ? Sample{with_any_sign(0)} : ordinary();
      case Spread::factors: return factor();
      case Spread::positive: return without_sign(factor());
      case Spread::wide: return wide();
      case Spread::small: break;
    }
    return {with_any_sign(random_.between(0, 4))};
  }

 private:
  bool floating() const { return info_.kind == NumberKind::floating; }
  int width() const { return 8 * info_.bytes; }
  std::uint64_t top_bit() const { return std::uint64_t{1} << (width() - 1); }
  Number from_bits(std::uint64_t bits) const { return {type_, bits & (top_bit() - 1 + top_bit())}; }

  Number with_any_sign(double size) {
    const bool negative = info_.kind != NumberKind::unsigned_integer && random_.below(2) == 0;
    return Number::rounded(type_, negative ? -size : size);
  }

  double between_powers(int low, int high) {
    const double significand = 1 + fraction();
    return std::ldexp(significand, random_.between(low, high - 1));
  }

  double fraction() { return static_cast<double>(random_.next() >> 12) * 0x1p-52; }

  // Frees all but the first `kept` bits after the leading one. A power of two may be the end of a range, so it stays.
  Sample varied(Number number, int kept = 0) const {
    const auto size = static_cast<std::uint64_t>(std::abs(number.ordinal()));
    const std::uint64_t below_leading = floating() ? fraction_bits_ : std::bit_floor(size) - 1;
    return {number, (size & below_leading) == 0 ? 0 : below_leading >> kept};
  }

  Sample without_sign(Sample sample) const {
    return {Number::rounded(type_, std::fabs(sample.number.value())), sample.free_bits};
  }

  // A number with few significant bits, as a tie is, or a neighbour of one.
  Sample near_tie() {
    const int bits = random_.between(1, 13);
    const int exponent = random_.below(4) == 0 ? random_.between(-24, 32) : random_.between(-2, 9);
    const double size = std::ldexp(std::floor(std::ldexp(1 + fraction(), bits)), exponent - bits);
    const Number tie = with_any_sign(size);
    if (tie.value() == 0) return {tie};
    const std::uint64_t before_the_last = floating() ? fraction_bits_ & ~(fraction_bits_ >> (bits - 1)) : 0;
    return {random_.below(2) == 0 ? tie : from_bits(tie.bits + random_.below(3) - 1), before_the_last};
  }

  Sample wide_float() {
    // Where e^x, e^2x or e^4x overflows, becomes subnormal or vanishes.
    constexpr std::array edges{88.72, 88.72, 87.33, 103.97, 44.36, 22.18};
    switch (random_.below(8)) {
      case 0: return varied(with_any_sign(edges[random_.below(edges.size())] + 0.25 - fraction()), 9);
      case 1: return {with_any_sign(1 + (random_.below(2) == 0 ? 1 : -1) * between_powers(-24, -2))};
      case 2: return varied(with_any_sign(110 * fraction()), 4);
      case 3: return varied(with_any_sign(16 * fraction()));
      case 4: return varied(with_any_sign(between_powers(-24, 8)));
      default: return near_tie();
    }
  }

  Sample wide() {
    if (floating()) {
      const Sample sample = wide_float();
      return std::isfinite(sample.number.value()) ? sample : ordinary();
    }
    if (random_.below(2) == 0) return near_tie();
    return info_.bytes > 1 ? varied(with_any_sign(between_powers(0, 31))) : ordinary();
  }

  Sample ordinary() {
    if (floating()) return varied(with_any_sign(between_powers(-5, 3)));
    if (info_.bytes > 1) return varied(with_any_sign(between_powers(0, 15)));
    return {random_.below(2) == 0 ? from_bits(random_.next()) : with_any_sign(random_.between(1, 30))};
  }

  Sample factor() {
    if (!floating()) return {with_any_sign(random_.between(1, 4))};
    if (random_.below(4) == 0) return {with_any_sign(random_.between(1, 15) / 4.0)};
    return varied(with_any_sign(between_powers(-3, 2)));
  }

  Number special_float() {
    const std::uint64_t infinity = Number::rounded(type_, INFINITY).bits;  // NaN, in a type without one.
    const std::uint64_t one = Number::rounded(type_, 1).bits;
    const std::uint64_t smallest_normal = fraction_bits_ + 1;
    const std::uint64_t any_fraction = 1 + random_.below(smallest_normal - 1);
    const std::uint64_t quiet_nan = infinity | smallest_normal / 2;
    const std::array<std::uint64_t, 16> sizes{0,
                                              0,
                                              0,
                                              1,
                                              any_fraction,
                                              smallest_normal - 1,
                                              smallest_normal,
                                              smallest_normal + any_fraction,
                                              one,
                                              one + 1,
                                              infinity - 1,
                                              infinity,
                                              infinity,
                                              quiet_nan,
                                              infinity | any_fraction,
                                              top_bit() - 1};
    const std::uint64_t size = sizes[random_.below(sizes.size())];
    return from_bits(size | (random_.next() & top_bit()));
  }

  // Zero, the type's limits, and the neighbours of a power of two, where a narrower type would round or overflow.
  Number special_integer() {
    const std::uint64_t power = std::uint64_t{1} << random_.between(0, width() - 1);
    const std::array<std::uint64_t, 4> centres{0, top_bit(), power, 0 - power};
    const std::uint64_t centre = centres[random_.below(centres.size())];
    return from_bits(centre + random_.below(3) - 1);
  }

  Sample wild() {
    switch (random_.below(6)) {
      case 0:
      case 1: return {floating() ? special_float() : special_integer()};
      case 2:
      case 3: return {from_bits(random_.next()), ~std::uint64_t{0}};
      case 4: return factor();
      default: return ordinary();
    }
  }

  DataTypeInfo info_;
  reference::Type type_;
  Random random_;
  // Doubling a float adds one to the field above these.
  std::uint64_t fraction_bits_ = Number::rounded(type_, 2).bits - Number::rounded(type_, 1).bits - 1;
};

}  // namespace

const ValuePools::Pool& ValuePools::pool(DataType type, Spread spread) {
  Pool& pool = pools_[{type, spread}];
  if (!pool.values.empty()) return pool;
  pool.values.resize(pool_elements * static_cast<std::size_t>(bytes_of(type)) + sizeof(Word));
  pool.free_bits.resize(pool.values.size());
  ValueMaker maker(type, derive_seed(derive_seed(seed_, name(type)), static_cast<std::uint64_t>(spread)));
  for (std::size_t i = 0; i < pool_elements; ++i) {
    const Sample sample = maker.make(spread);
    sample.number.store(pool.values.data(), i);
    Number{sample.number.type, sample.free_bits}.store(pool.free_bits.data(), i);
  }
  return pool;
}

void ValuePools::fill(std::span<std::byte> tensor, DataType type, Spread spread, std::uint64_t seed) {
  const auto element_bytes = static_cast<std::size_t>(bytes_of(type));
  const std::size_t stretch_bytes = stretch_elements * element_bytes;
  const std::size_t stretches = (tensor.size() + stretch_bytes - 1) / stretch_bytes;
  const Pool& usual = pool(type, spread);
  const Pool& middle = spread == Spread::wild && stretches > 4 ? pool(type, Spread::ordinary) : usual;
  const auto source_of = [&](std::size_t stretch, std::byte* place) {
    Random random(derive_seed(seed, stretch));
    const bool at_an_end = stretch < 2 || stretch + 2 >= stretches;
    const Pool& source = at_an_end || random.below(16) == 0 ? usual : middle;
    const std::size_t start = random.below(pool_elements - stretch_elements) * element_bytes;
    // A pool already has every value of an 8-bit type that it can have.
    if (element_bytes == 1) return &source.values[start];
    return with_bits_flipped(&source.values[start], &source.free_bits[start], std::min(stretch_bytes, tensor.size()),
                             random.next(), place);
  };
  write_pieces(tensor, stretch_bytes, std::cref(source_of));
}

}  // namespace benchjit::driver
