#include "driver/drivers/operations/matmul_data.hpp"

#include <algorithm>
#include <cmath>

#include "driver/base/parallel.hpp"
#include "driver/base/random.hpp"
#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

// The values to draw for this type. Zero points in s32 keep to the range of s8 and u8.
reference::Range limits_of(DataType type) {
  if (type == DataType::s32) return {-128, 255};
  const double count = is_four_bit(type) ? 16 : 256;
  return info(type).kind == NumberKind::signed_integer ? reference::Range{-count / 2, count / 2 - 1}
                                                       : reference::Range{0, count - 1};
}

int significant_bits(DataType type) { return 1 - std::ilogb(reference::Spacing::of(to_reference(type)).at(1)); }

// Has `draw(stretch, values)` make all of a tensor. Neighbouring lines may share cache lines, so they go together.
template <class Draw>
void write_lines(const reference::Lines& lines, void* const* addresses, const Draw& draw) {
  constexpr std::int64_t together = 64;
  const std::int64_t count = lines.count();
  const auto write = [&](const Share& share) {
    alignas(64) reference::StretchValues values;
    for (auto first = static_cast<std::int64_t>(share.begin) * together;
         first < static_cast<std::int64_t>(share.end) * together; first += together) {
      reference::for_each_stretch(first, 0, lines.length(), [&](reference::Stretch at) {
        for (; at.line < std::min(first + together, count); ++at.line) {
          draw(at, values.data());
          lines.write(addresses, at, values.data());
        }
      });
    }
  };
  in_parallel(static_cast<std::size_t>((count + together - 1) / together),
              static_cast<std::size_t>(together * lines.length()) * sizeof(double), write);
}

// Special values of the tensor's type. A kernel that quantizes may keep a block's scale in f16, which can't hold very
// large or small numbers, so it gets only zeros, infinities and NaN.
std::vector<double> wild_values(Filler& filler, Arg arg, bool may_be_quantized) {
  constexpr std::size_t count = 64;
  const DataType type = filler.desc_of(arg).type;
  std::vector<std::byte> stored(count * static_cast<std::size_t>(bytes_of(type)));
  filler.pools().fill(stored, type, Spread::wild, derive_seed(filler.pass().seed, name(arg)));
  std::vector<double> values(count);
  reference::widen_all(to_reference(type), stored.data(), count, values.data());
  for (double& value : values) {
    if (may_be_quantized && std::isfinite(value)) value = 0;
  }
  return values;
}

}  // namespace

MatmulData::MatmulData(const TensorOperation& operation, reference::MatmulProblem problem)
    : operation_(operation), problem_(std::move(problem)) {}

std::optional<double> MatmulData::constant_of(Arg arg) const {
  return operation_.has(arg) ? parameter(arg).constant : std::nullopt;
}

// A large product is slow to check. So it has no separate pass of lone terms, and gets them in some rows of its
// ordinary pass instead.
bool MatmulData::is_large() const {
  const Dims& dims = operation_.desc_of(Arg::dst).dims;
  return dims[dims.size() - 2] >= 16 && static_cast<double>(product_of(dims)) * static_cast<double>(depth()) >= 0x1p24;
}

std::vector<Data> MatmulData::kinds() const {
  std::vector<Data> cycle{Data::special_values, Data::ordinary, Data::cancelling};
  if (!is_large()) cycle.push_back(Data::lone_terms);
  if (problem_.precision.bits < 24 || problem_.dynamic_quant != 0) cycle.push_back(Data::rounded);
  if (is_large()) return cycle;
  // A few results have few chances to show an error, and a few rows can't each meet a special value.
  const Dims& dims = operation_.desc_of(Arg::dst).dims;
  if (problem_.dynamic_quant != 0 && dims[dims.size() - 2] == 1) cycle.push_back(Data::rounded);
  std::vector<Data> kinds = cycle;
  for (int round = 1; round < 3 && product_of(dims) < 64; ++round)
    kinds.insert(kinds.end(), cycle.begin(), cycle.end());
  while (dims[dims.size() - 2] < 3 && operation_.work() < (1 << 20) &&
         std::ranges::count(kinds, Data::special_values) < 3)
    kinds.push_back(Data::special_values);
  return kinds;
}

bool MatmulData::has_both_signs(Arg arg) const {
  const DataType type = parameter(arg).stored().type;
  if (is_floating(type) || is_drawn(zero_points_of(arg))) return true;
  const double point = constant_of(zero_points_of(arg)).value_or(0);
  return limits_of(type).low < point && point < limits_of(type).high;
}

std::optional<Arg> MatmulData::negated_factor() const {
  if (has_both_signs(Arg::weights)) return Arg::weights;
  return has_both_signs(Arg::src) ? std::optional(Arg::src) : std::nullopt;
}

// Terms that cancel are small whole numbers times powers of two. Their signs are random, so their sums stay small in
// any order that doesn't sort them. What the problem gives may spoil that.
bool MatmulData::has_exact_sums(const Pass& pass) const {
  if (pass.data != Data::cancelling || pass.rule == Rule::loose) return false;
  const auto keeps_them_exact = [&](Arg arg) {
    const double scale = std::fabs(constant_of(scales_of(arg)).value_or(1));
    const std::optional<double> point = constant_of(zero_points_of(arg));
    return scale >= 0x1p-8 && scale <= 0x1p4 && scale == std::exp2(std::logb(scale)) &&
           (!point || limits_of(parameter(arg).stored().type).holds(*point));
  };
  const bool holds_127 = problem_.dynamic_quant == 0 || bytes_of(operation_.desc_of(Arg::src).type) > 1;
  return keeps_them_exact(Arg::src) && keeps_them_exact(Arg::weights) && holds_127 &&
         (negated_factor() || depth() < (1 << 19));
}

// A drawn scale brings an integer to the size of a float.
double MatmulData::usual_scale(Arg arg) const {
  const DataType type = parameter(arg).stored().type;
  if (!is_drawn(scales_of(arg))) return std::fabs(constant_of(scales_of(arg)).value_or(1));
  return is_floating(type) ? 2 : (is_four_bit(type) ? 0.5 : 0x1p-5);
}

// How far an integer may lie from its zero point, so that most results stay within dst's range.
double MatmulData::integer_reach(Data data) const {
  constexpr double whole_range = 512;
  if (data == Data::cancelling) return problem_.sums_integers() && negated_factor() ? whole_range : 2;
  const DataType dst = operation_.desc_of(Arg::dst).type;
  if (bytes_of(dst) > 1 && dst != DataType::f16) return whole_range;
  const double room = (bytes_of(dst) == 1 ? 100 : 2e4) * std::fabs(constant_of(scales_of(Arg::dst)).value_or(1));
  const double terms = data == Data::lone_terms ? 3 : static_cast<double>(std::max<std::int64_t>(depth(), 1));
  const double product =
      room / std::sqrt(terms) / std::max(usual_scale(Arg::src) * usual_scale(Arg::weights), 0x1p-100);
  const bool are_both_integers = !is_floating(problem_.src.values.type) && !is_floating(problem_.weights.values.type);
  return std::clamp(std::floor(are_both_integers ? std::sqrt(product) : product), 2.0, whole_range);
}

FactorRecipe MatmulData::recipe_for(Arg arg, const Pass& pass) const {
  const DataType type = parameter(arg).stored().type;
  FactorRecipe recipe{pass.data,       derive_seed(pass.seed, static_cast<std::uint64_t>(arg)),
                      pass.index,      depth(),
                      arg == Arg::src, is_floating(type)};
  const bool is_check = pass.purpose == Purpose::check;
  recipe.is_negated = pass.data == Data::cancelling && negated_factor() == arg;
  recipe.has_lone_rows = recipe.is_src && is_check && pass.data == Data::ordinary && is_large();
  if (recipe.is_floating) {
    const bool may_change = !is_check || pass.data == Data::rounded || pass.data == Data::special_values;
    recipe.bits = std::min(significant_bits(type), may_change ? 24 : problem_.precision.bits);
    if (recipe.is_src && !may_change) recipe.block = problem_.dynamic_quant;
    if (recipe.is_src && pass.data == Data::rounded) recipe.tested_block = problem_.dynamic_quant;
    return recipe;
  }
  recipe.has_equal_terms = problem_.sums_integers();
  recipe.limits = limits_of(type);
  recipe.reach = integer_reach(pass.data);
  // Libraries without VNNI ask for weights of 7 bits, since they add pairs of products in 16.
  if (pass.rule == Rule::loose && !recipe.is_src && !is_four_bit(type) && !is_floating(problem_.src.values.type)) {
    recipe.limits = {std::max(recipe.limits.low, -64.0), 63};
  }
  return recipe;
}

void MatmulData::fill_factor(Filler& filler, Arg arg) const {
  const Pass& pass = filler.pass();
  void* const* addresses = filler.addresses();
  const reference::Factor& tensors = factor(arg);
  const Dims& dims = operation_.desc_of(arg).dims;
  const std::size_t along = dims.size() - (arg == Arg::src ? 1 : 2);
  FactorRecipe recipe = recipe_for(arg, pass);
  const auto groups_of = [&](Arg of_it) {
    return GroupRecipe{derive_seed(pass.seed, static_cast<std::uint64_t>(of_it)), operation_.desc_of(of_it).dims[along],
                       pass.data == Data::cancelling};
  };

  if (is_drawn(scales_of(arg))) {
    const bool must_survive =
        problem_.precision.bits < 24 && (pass.data == Data::ordinary || pass.data == Data::lone_terms);
    const bool cancels = pass.data == Data::cancelling;
    write_lines({*tensors.quantization.scales, along}, addresses,
                [&, groups = groups_of(scales_of(arg)), usual = cancels ? 2 : usual_scale(arg)](
                    const reference::Stretch& at, double* scales) {
                  groups.draw_scales(at, usual, cancels || must_survive, scales);
                });
  }
  if (is_drawn(zero_points_of(arg))) {
    // Except in a pass of special values, zero points keep away from the type's limits, so that values lie on both
    // sides of them.
    reference::Range limits = limits_of(parameter(zero_points_of(arg)).stored().type);
    if (pass.data != Data::special_values)
      limits = {std::max(limits.low, recipe.limits.low + 2), std::min(limits.high, recipe.limits.high - 2)};
    write_lines({*tensors.quantization.zero_points, along}, addresses,
                [&, groups = groups_of(zero_points_of(arg))](const reference::Stretch& at, double* points) {
                  groups.draw_zero_points(at, limits, points);
                });
  }

  std::vector<double> wild;
  if (pass.data == Data::special_values && recipe.is_floating)
    wild = wild_values(filler, arg, recipe.is_src && problem_.dynamic_quant != 0);
  recipe.wild = wild;
  std::optional<reference::Lines> zero_points;
  if (tensors.quantization.zero_points) zero_points.emplace(*tensors.quantization.zero_points, dims, along);
  const reference::Lines lines(tensors.values, along);
  write_lines(lines, addresses, [&](const reference::Stretch& at, double* values) {
    zero_points ? zero_points->read(addresses, at, values) : static_cast<void>(std::fill_n(values, at.size, 0));
    draw_factor(recipe, at, values);
  });
  filler.spoil_padding(arg);

  if (!pass.is_survey || !recipe.has_lone_rows) return;
  filler.special_rows().rows = reference::row_major(dims).rows_along(along);
  for (std::int64_t row = 0; row < lines.count(); ++row)
    filler.special_rows().kinds[static_cast<std::size_t>(row)] = recipe.data_of(row);
}

// The bias is small wherever a large one would hide an error in the product. It is zero where terms cancel under a
// large scale: a kernel may start its sums from the bias, and they would then no longer be exact.
void MatmulData::fill_bias(Filler& filler) const {
  const Data data = filler.pass().data;
  const double scale = constant_of(scales_of(Arg::src)).value_or(1) * constant_of(scales_of(Arg::weights)).value_or(1);
  if (data == Data::cancelling && std::fabs(scale) > 4) return filler.set(Arg::bias, 0);
  const bool is_coarse =
      bytes_of(operation_.desc_of(Arg::dst).type) < 4 && !is_floating(operation_.desc_of(Arg::bias).type);
  filler.draw(Arg::bias,
              data == Data::cancelling || data == Data::lone_terms || is_coarse ? Spread::small : Spread::ordinary);
  if (data != Data::special_values) return;
  const std::vector<double> wild = wild_values(filler, Arg::bias, false);
  if (product_of(operation_.desc_of(Arg::bias).dims) >= 4) filler.plant(Arg::bias, wild);
}

void MatmulData::fill(Filler& filler) const {
  fill_factor(filler, Arg::src);
  fill_factor(filler, Arg::weights);
  if (problem_.bias) fill_bias(filler);
}

}  // namespace benchjit::driver
