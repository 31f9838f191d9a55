#include "driver/drivers/operations/matmul_values.hpp"

#include <array>
#include <bit>

#include "driver/base/random.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::driver {
namespace {

using reference::choose;
using reference::for_each_lane;
using reference::greater;
using reference::lesser;
using reference::Stretch;

// Random bits for each place of one line.
struct LineDice {
  LineDice(std::uint64_t seed, std::int64_t line, std::int64_t size, bool mirrors)
      : key(derive_seed(seed, static_cast<std::uint64_t>(line))), length(size), is_mirrored(mirrors) {}

  std::int64_t place(std::int64_t k) const { return lesser(k, is_mirrored ? length - 1 - k : length); }

  // MurmurHash3's last step, with half of the key before each of its rounds.
  std::uint32_t at(std::int64_t place) const {
    std::uint32_t bits = static_cast<std::uint32_t>(place) * 0x9e3779b9U + static_cast<std::uint32_t>(key);
    bits = (bits ^ bits >> 16) * 0x85ebca6bU + static_cast<std::uint32_t>(key >> 32);
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
  }

  std::int64_t pick(std::uint64_t salt, std::int64_t count) const {
    return static_cast<std::int64_t>(derive_seed(key, salt) % static_cast<std::uint64_t>(count));
  }

  // One of `count` powers of two from 1, and never the same for neighbours.
  double power_for(std::int64_t group, std::uint64_t count) const {
    return static_cast<int>(1U << static_cast<std::uint32_t>((static_cast<std::uint64_t>(group) + key) & (count - 1)));
  }

  std::uint64_t key;
  std::int64_t length;
  bool is_mirrored;
};

// A whole number below `count`. The lowest bit and the highest are left for other uses.
double whole_below(double count, std::uint32_t bits) {
  return static_cast<int>(static_cast<int>(bits >> 1 & 0xffffff) * 0x1p-24 * count);
}

double sign_from(std::uint32_t bits) { return 1 - 2 * static_cast<int>(bits >> 31); }

// Where terms cancel, one term of each row is changed so that the sum isn't zero. Its position is a multiple of this.
// The weights are small at those positions, which keeps the sum small.
constexpr std::uint32_t changed_step = 8;

// Draws one stretch of one factor, as it is without its zero points.
class FactorDrawer {
 public:
  FactorDrawer(const FactorRecipe& recipe, const Stretch& at, const double* zero_points, double* values)
      : recipe_(recipe), at_(at), zero_points_(zero_points), values_(values) {}

  void draw() {
    roll();
    if (recipe_.tested_block >= 3 && turn(2) == 0) {
      draw_one_block();
    } else if (recipe_.block != 0) {
      draw_blocks();
    } else if (recipe_.is_floating) {
      draw_floats();
    } else {
      data_ == Data::cancelling || data_ == Data::lone_terms ? draw_nonzero_integers() : draw_integers();
    }
    if (data_ == Data::cancelling && recipe_.is_negated) negate_mirrored_half();
    if (data_ == Data::lone_terms && recipe_.is_src) keep_only({0, dice_.pick(1, recipe_.depth), recipe_.depth - 1});
    if (data_ == Data::special_values && recipe_.is_floating) plant_wild_value();
  }

 private:
  std::int64_t turn(std::int64_t period) const { return (at_.line + recipe_.turn) % period; }
  std::int64_t depth_at(std::size_t i) const { return at_.first + static_cast<std::int64_t>(i); }
  bool holds(std::int64_t k) const { return k >= at_.first && k < depth_at(at_.size); }

  void roll() {
    // Lone terms all have one sign, so that errors of rounding can't cancel.
    const std::uint32_t kept = data_ == Data::lone_terms ? 0x7fffffff : 0xffffffff;
    const std::uint32_t sign = at_.line % 3 == 2 ? ~kept : 0;
    const std::uint32_t kept_if_small = data_ == Data::cancelling && !recipe_.is_src ? 0x80000001 : kept;
    for_each_lane(at_.size, [=, dice = dice_, first = at_.first, to = bits_.data()](std::size_t i) {
      const std::int64_t place = dice.place(first + static_cast<std::int64_t>(i));
      const auto unless_small =
          reference::mask_of<std::uint32_t>(static_cast<std::uint32_t>(place) % changed_step != 0);
      to[i] = (dice.at(place) & kept & (kept_if_small | unless_small)) | sign;
    });
    if (data_ != Data::cancelling || !recipe_.is_src) return;
    const std::int64_t changed = dice_.pick(2, (recipe_.depth + 1) / 2) / changed_step * changed_step;
    if (holds(changed)) bits_[static_cast<std::size_t>(changed - at_.first)] ^= 1;
  }

  void draw_floats() {
    const std::uint32_t* const bits = bits_.data();
    double* const to = values_;
    if (data_ == Data::cancelling) {
      return for_each_lane(at_.size,
                           [=](std::size_t i) { to[i] = sign_from(bits[i]) * static_cast<int>(1 + (bits[i] & 1)); });
    }
    const std::uint32_t last_bit = 1U << (24 - recipe_.bits);
    // No narrower type holds a lone term, and one in f32 is at least a quarter of an ulp above its nearest tf32.
    const bool is_lone = data_ == Data::lone_terms;
    const std::uint32_t set = is_lone ? last_bit | (recipe_.bits == 24 ? 0x800 : 0) : 0;
    const std::uint32_t kept = (0x83800000 | (0x800000 - last_bit)) & (is_lone && recipe_.bits == 24 ? ~0x1000U : ~0U);
    for_each_lane(at_.size, [=, zero = is_lone ? 32U : 0U](std::size_t i) {
      // From 2^-6 to 4.
      const auto value = std::bit_cast<float>(((bits[i] & kept) | set) + std::bit_cast<std::uint32_t>(0x1p-6F));
      to[i] = choose((bits[i] >> 26 & 31) == zero, 0, value);
    });
  }

  // Draws values that quantizing to s8 leaves unchanged: each block is a power of two times whole numbers, of which the
  // largest is 127. In a type with too few bits for 127, all of a block's values have one magnitude.
  void draw_blocks() {
    const std::int64_t block = recipe_.block;
    const bool is_coarse = recipe_.bits < 7;
    const bool cancels = data_ == Data::cancelling;
    for (std::size_t i = 0; i < at_.size; ++i) {
      const std::int64_t place = dice_.place(depth_at(i));
      // A block in the middle is its own mirror image, so its peak must be in its first half.
      const bool is_peak = place % block == dice_.at(~(place / block)) % (cancels ? (block + 1) / 2 : block);
      double size = cancels ? 1 + (bits_[i] & 1) : whole_below(128, bits_[i]);
      if (is_peak || data_ == Data::lone_terms) size = 127;
      const double step = dice_.power_for(place / block, cancels ? 2 : 4) * (cancels ? 1 : 0x1p-8);
      values_[i] = sign_from(bits_[i]) * step * (is_coarse ? 8 : size);
    }
  }

  // Tests how a kernel rounds when it quantizes. In a long sum the rounding errors would cancel, and the bound would be
  // wide. So only three values are nonzero: a block's largest, and one of each sign that truncation would get wrong.
  void draw_one_block() {
    const std::int64_t block = recipe_.tested_block;
    const std::int64_t first = dice_.pick(1, recipe_.depth / block) * block + dice_.pick(2, block - 2);
    std::fill_n(values_, at_.size, 0);
    for (std::int64_t k = first; const double steps : {127.0, 0.875, -1.875}) {
      if (holds(k)) values_[k - at_.first] = steps / 64;
      ++k;
    }
  }

  // Special values are mostly the type's limits, and some lines are nothing else.
  void draw_integers() {
    const bool is_special = data_ == Data::special_values;
    const bool is_uniform = is_special && recipe_.has_equal_terms && turn(8) < 2;
    const std::uint32_t at_a_limit = is_uniform ? 4 : (is_special ? 3 : 0);
    const double sides = is_uniform ? (turn(8) == 0 ? 2 : -2) : 0;
    for_each_lane(at_.size, [=, limits = recipe_.limits, reach = is_special ? 0x1p40 : recipe_.reach,
                             bits = bits_.data(), point = zero_points_, to = values_](std::size_t i) {
      const double low = greater(limits.low, lesser(point[i], limits.high) - reach);
      const double high = lesser(limits.high, greater(point[i], limits.low) + reach);
      const double limit = choose(sign_from(bits[i]) + sides > 0, high, low);
      to[i] = choose((bits[i] >> 29 & 3) < at_a_limit, limit, low + whole_below(high - low + 1, bits[i])) - point[i];
    });
  }

  // The lowest of the bits makes the size 1 larger.
  void draw_nonzero_integers() {
    for_each_lane(at_.size, [limits = recipe_.limits, reach = recipe_.reach, bits = bits_.data(), point = zero_points_,
                             shared = recipe_.is_negated ? 0 : reference::infinity, to = values_](std::size_t i) {
      const double above = limits.high - point[i];
      const double below = point[i] - limits.low;
      // A random sign, unless the type has no values on one side of the zero point.
      const double sign = std::copysign(1.0, choose(lesser(above, below) < 1, above - below, sign_from(bits[i])));
      // A value that will be negated must fit on both sides of the zero point.
      const double room = lesser(choose(sign > 0, above, below), lesser(above, below) + shared);
      const double size = 1 + 2 * whole_below(lesser(room, reach) / 2, bits[i]) + static_cast<int>(bits[i] & 1);
      to[i] = sign * lesser(size, room);
    });
  }

  void negate_mirrored_half() {
    for_each_lane(at_.size, [first_half = (recipe_.depth + 1) / 2 - at_.first, to = values_](std::size_t i) {
      to[i] = choose(static_cast<std::int64_t>(i) < first_half, to[i], -to[i]);
    });
  }

  void keep_only(const std::array<std::int64_t, 3>& kept) {
    for_each_lane(at_.size, [kept, first = at_.first, to = values_](std::size_t i) {
      const std::int64_t k = first + static_cast<std::int64_t>(i);
      to[i] = choose((k == kept[0]) | (k == kept[1]) | (k == kept[2]), to[i], 0);
    });
  }

  // One NaN decides a whole row or column of results, so most lines have none. Among other terms a tiny value would be
  // lost, so some rows have nothing else.
  void plant_wild_value() {
    const std::int64_t k = dice_.pick(3, 4) == 0 ? recipe_.depth - 1 : dice_.pick(4, recipe_.depth);
    const bool is_alone = recipe_.is_src && turn(3) == 1;
    if (is_alone) keep_only({k, k, k});
    if (!holds(k) || !(is_alone || turn(recipe_.is_src ? 3 : 7) == 2)) return;
    values_[k - at_.first] = recipe_.wild[static_cast<std::size_t>(dice_.pick(5, std::ssize(recipe_.wild)))];
  }

  const FactorRecipe& recipe_;
  Stretch at_;
  const double* zero_points_;
  double* values_;
  Data data_ = recipe_.data_of(at_.line);
  LineDice dice_{recipe_.seed, at_.line, recipe_.depth, data_ == Data::cancelling};
  alignas(64) std::array<std::uint32_t, Stretch::max_size> bits_;
};

}  // namespace

Data FactorRecipe::data_of(std::int64_t line) const { return has_lone_rows && line % 7 == 6 ? Data::lone_terms : data; }

void draw_factor(const FactorRecipe& recipe, const Stretch& at, double* values) {
  alignas(64) reference::StretchValues drawn;
  FactorDrawer(recipe, at, values, drawn.data()).draw();
  if (recipe.is_floating) return static_cast<void>(std::copy_n(drawn.begin(), at.size, values));
  for_each_lane(at.size, [values, limits = recipe.limits, from = drawn.data()](std::size_t i) {
    values[i] = greater(lesser(values[i] + from[i], limits.high), limits.low);
  });
}

void GroupRecipe::draw_scales(const Stretch& at, double usual, bool are_powers_of_two, double* scales) const {
  const LineDice dice(seed, at.line, length, is_mirrored);
  // Scales vary less where terms cancel, since those sums must stay exact in f32.
  const std::uint64_t powers = is_mirrored ? 2 : 4;
  const double least = usual / static_cast<double>(powers);
  for_each_lane(at.size, [=, first = at.first, unit = are_powers_of_two ? 0 : 0x1p-23](std::size_t i) {
    const std::int64_t place = dice.place(first + static_cast<std::int64_t>(i));
    scales[i] = least * dice.power_for(place, powers) * (1 + unit * whole_below(0x1p23, dice.at(place)));
  });
}

void GroupRecipe::draw_zero_points(const Stretch& at, reference::Range limits, double* points) const {
  for_each_lane(at.size, [=, dice = LineDice(seed, at.line, length, is_mirrored), first = at.first](std::size_t i) {
    points[i] = limits.low +
                whole_below(limits.high - limits.low + 1, dice.at(dice.place(first + static_cast<std::int64_t>(i))));
  });
}

}  // namespace benchjit::driver
