#include "reference/core/expected.hpp"

#include <cstring>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

// Compares the values of any type of one size by their bits, so that one loop serves them all.
template <class Bits>
class BitOrder {
 public:
  BitOrder(Type type, ZeroSigns zero_signs, int ulps)
      : magnitude_(is_floating(type) ? static_cast<Bits>(top - 1) : Bits{0}),
        bias_(Number::rounded(type, -1).bits == 0 ? Bits{0} : top),
        zeros_joined_(is_floating(type) && zero_signs == ZeroSigns::equal ? 1 : 0),
        ulps_(static_cast<Bits>(ulps)) {
    if (!is_floating(type)) return;
    const Number infinity = Number::rounded(type, INFINITY);
    largest_ = static_cast<Bits>(infinity.is_nan() ? infinity.bits - 1 : infinity.bits);
    infinity_ = static_cast<Bits>(infinity.bits);
  }

  // All ones if it is, and otherwise 0.
  Bits is_between(Bits low, Bits high, Bits got) const {
    const Bits place = place_of(got);
    const auto below = static_cast<Bits>(greater(place_of(low), place) - place);
    const auto above = static_cast<Bits>(place - lesser(place_of(high), place));
    const auto must_be_nan = static_cast<Bits>(is_nan(low) & mask_of<Bits>(low == high));
    const auto is_near = static_cast<Bits>(mask_of<Bits>(greater(below, above) <= ulps_) & ~must_be_nan);
    const auto ends_apart = static_cast<Bits>((high ^ infinity_) | (low ^ infinity_ ^ top));
    const auto may_be_nan = static_cast<Bits>(is_nan(low) | is_nan(high) | mask_of<Bits>(ends_apart == 0));
    return static_cast<Bits>((is_nan(got) & may_be_nan) | (~is_nan(got) & is_near));
  }

  // The same for one value with no ulps to spare, in far fewer steps.
  Bits is_same(Bits a, Bits b) const {
    const auto size_a = static_cast<Bits>(a & magnitude_);
    const auto size_b = static_cast<Bits>(b & magnitude_);
    return static_cast<Bits>(mask_of<Bits>(a == b) | mask_of<Bits>(lesser(size_a, size_b) > largest_) |
                             mask_of<Bits>(greater(size_a, size_b) < zeros_joined_));
  }

 private:
  static constexpr auto top = static_cast<Bits>(Bits{1} << (8 * sizeof(Bits) - 1));

  Bits is_nan(Bits bits) const { return mask_of<Bits>(static_cast<Bits>(bits & magnitude_) > largest_); }

  // Counts up from the lowest value.
  Bits place_of(Bits bits) const {
    const auto negative = mask_of<Bits>(bits >= top);
    return static_cast<Bits>((bits ^ bias_ ^ (negative & magnitude_)) + (negative & zeros_joined_));
  }

  Bits magnitude_;  // Of a float; integers have no such field.
  Bits bias_;
  Bits zeros_joined_;
  Bits ulps_;
  Bits largest_ = 0;   // Of the sizes that aren't NaN.
  Bits infinity_ = 0;  // Or the NaN that stands for it.
};

template <class Bits>
bool are_between(const Expected& expected, const void* all, std::size_t first, std::size_t count, Slack slack) {
  const BitOrder<Bits> order(expected.type, std::max(expected.zero_signs, slack.zero_signs), slack.ulps);
  const Bits* got = static_cast<const Bits*>(all) + first;
  const Bits* low = static_cast<const Bits*>(expected.low) + first;
  if (expected.form < Form::either && slack.ulps == 0) {
    return vectorised([=] {
      Bits wrong = 0;
      for (std::size_t i = 0; i < count; ++i) wrong |= static_cast<Bits>(~order.is_same(low[i], got[i]));
      return wrong == 0;
    });
  }
  const Bits* high = expected.form >= Form::either ? static_cast<const Bits*>(expected.high) + first : low;
  const auto either = mask_of<Bits>(expected.form == Form::either);
  return vectorised([=] {
    Bits wrong = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const auto most = static_cast<Bits>((either & low[i]) | (~either & high[i]));
      wrong |=
          static_cast<Bits>(~(order.is_between(low[i], most, got[i]) | (either & mask_of<Bits>(got[i] == high[i]))));
    }
    return wrong == 0;
  });
}

}  // namespace

std::size_t count_unjudged(const Expected& expected, std::size_t count) {
  if (expected.form != Form::between) return 0;
  return with_format(expected.type, [&]<class Format>(Format) {
    using Stored = typename Format::Stored;
    Stored ends[2];
    Number::rounded(expected.type, -INFINITY).store(ends, 0);
    Number::rounded(expected.type, INFINITY).store(ends, 1);
    return vectorised([count, least = ends[0], most = ends[1], low = static_cast<const Stored*>(expected.low),
                       high = static_cast<const Stored*>(expected.high)] {
      std::uint32_t unjudged = 0;
      for (std::size_t i = 0; i < count; ++i) unjudged += (low[i] == least) & (high[i] == most) ? 1U : 0U;
      return std::size_t{unjudged};
    });
  });
}

bool are_right(const Expected& expected, const void* got, std::size_t first, std::size_t count, Slack slack) {
  const std::size_t size = bytes_of(expected.type);
  if (std::memcmp(static_cast<const std::byte*>(expected.low) + first * size,
                  static_cast<const std::byte*>(got) + first * size, count * size) == 0) {
    return true;
  }
  if (expected.form == Form::bits && slack.ulps == 0 && slack.zero_signs == ZeroSigns::differ) return false;
  switch (size) {
    case 1: return are_between<std::uint8_t>(expected, got, first, count, slack);
    case 2: return are_between<std::uint16_t>(expected, got, first, count, slack);
    case 4: return are_between<std::uint32_t>(expected, got, first, count, slack);
    default: return are_between<std::uint64_t>(expected, got, first, count, slack);
  }
}

}  // namespace benchjit::reference
