#include "reference/ops/matmul_factors.hpp"

#include <cstring>

#include "reference/core/sums.hpp"

namespace benchjit::reference {
namespace {

// The most that a kernel may change one element by. It may round the element before applying its scale, or after.
struct Leeway {
  Precision precision;
  double least_kept;  // Anything smaller may become zero.

  bool holds(double size) const {
    const std::uint64_t lost_bits = (std::uint64_t{1} << (53 - precision.bits)) - 1;
    return ((std::bit_cast<std::uint64_t>(size) & lost_bits) == 0) & ((size == 0) | (size >= precision.least_normal));
  }

  // The arguments are magnitudes. A whole ulp is allowed, to cover truncation, or rounding both before the scale and
  // after.
  double operator()(double unscaled, double scale, double block_error) const {
    const double scaled = unscaled * scale;
    const double ulp = 2 / static_cast<double>(std::uint64_t{1} << precision.bits);
    const double rounding =
        choose(holds(unscaled) & holds(scaled), 0, ulp * (scaled + precision.least_normal * (1 + scale)));
    const double flushing = choose(lesser(unscaled, scaled) < least_kept, scaled, 0);
    const double overflow = choose(greater(unscaled, scaled) > precision.greatest, infinity, 0);
    return choose(unscaled == 0, 0, rounding + flushing + overflow + block_error * scale);
  }
};

// The most that quantizing a block to s8 changes an element by: half a step, and a little more because the step is
// computed in f32. It is infinite for a block that has a NaN or an infinity, or whose step is near the ends of f32's
// range.
template <class ForEachValue>
double block_error(const ForEachValue& for_each_value) {
  double largest = 0;
  for_each_value([&](double x) {
    if (std::isnan(x)) x = infinity;
    largest = std::max(largest, std::fabs(x));
  });
  if (largest == 0) return 0;
  if (largest < 0x1p-100 || largest > 0x1p100) return infinity;
  bool is_unchanged = true;
  for_each_value([&](double x) {
    const double steps = x * 127 / largest;
    is_unchanged &= steps == static_cast<int>(steps);
  });
  return is_unchanged ? 0 : largest / 127 * (0.5 + 0x1p-12);
}

std::optional<Lines> lines_beside(const std::optional<Operand>& tensor, const Factor& factor, std::size_t along) {
  return tensor ? std::optional(Lines(*tensor, factor.values.layout.dims(), along)) : std::nullopt;
}

}  // namespace

FactorLines::FactorLines(const MatmulProblem& problem, Side side)
    : problem_(problem),
      values_((side == Side::src ? problem.src : problem.weights).values,
              problem.dst.layout.dims().size() - (side == Side::src ? 1 : 2)),
      block_(side == Side::src ? problem.dynamic_quant : 0) {
  const Factor& factor = side == Side::src ? problem.src : problem.weights;
  scales_ = lines_beside(factor.quantization.scales, factor, values_.along());
  zero_points_ = lines_beside(factor.quantization.zero_points, factor, values_.along());
}

std::size_t FactorLines::working_bytes() const {
  return block_ == 0 ? 0 : static_cast<std::size_t>(values_.count() * (values_.length() / block_)) * sizeof(float);
}

void FactorLines::start(const Inputs& inputs, const Team& team) {
  inputs_ = inputs;
  if (scales_) find_scale_sizes();
  block_errors_.resize(working_bytes() / sizeof(float));
  if (block_errors_.empty()) return;
  team.share(static_cast<std::size_t>(values_.count()), static_cast<std::size_t>(values_.length()) * sizeof(double),
             team.threads, [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
               for (std::size_t line = begin; line < end; ++line) find_block_errors(static_cast<std::int64_t>(line));
             });
}

void FactorLines::find_scale_sizes() {
  const Operand& scales = scales_->tensor();
  const auto* stored = static_cast<const std::byte*>(inputs_.addresses[scales.index]);
  const auto count = static_cast<std::size_t>(scales.layout.size());
  // The extremes are kept for each position in a stretch and combined at the end, so that the loop is vectorised.
  StretchValues values;
  StretchValues least;
  StretchValues most{};
  least.fill(infinity);
  for (std::size_t first = 0; first < count; first += values.size()) {
    const std::size_t size = std::min(count - first, values.size());
    widen_all(scales.type, stored + first * bytes_of(scales.type), size, values.data());
    for_each_lane(size, [x = values.data(), low = least.data(), high = most.data()](std::size_t i) {
      low[i] = lesser(choose(x[i] == 0, infinity, std::fabs(x[i])), low[i]);
      high[i] = greater(std::fabs(x[i]), high[i]);
    });
  }
  const double greatest = std::ranges::max(most);
  scale_sizes_ = hull(Range{greatest == 0 && count > 0 ? 0 : std::ranges::min(least), greatest}, 1);
}

void FactorLines::find_block_errors(std::int64_t line) {
  const std::int64_t blocks = values_.length() / block_;
  for (std::int64_t block = 0; block < blocks; ++block) {
    const double error = block_error([&](const auto& visit) {
      for_each_stretch(line, block * block_, (block + 1) * block_, [&](const Stretch& at) {
        StretchValues values;
        values_.read(inputs_.addresses, at, values.data());
        std::for_each_n(values.begin(), at.size, visit);
      });
    });
    block_errors_[static_cast<std::size_t>(line * blocks + block)] = static_cast<float>(error);
  }
}

void FactorLines::read_unscaled(const Stretch& at, double* values) const {
  values_.read(inputs_.addresses, at, values);
  if (!zero_points_) return;
  alignas(64) StretchValues points;
  zero_points_->read(inputs_.addresses, at, points.data());
  for_each_lane(at.size, [values, point = points.data()](std::size_t i) { values[i] -= point[i]; });
}

void FactorLines::read_scales(const Stretch& at, double* scales) const {
  if (scales_) return scales_->read(inputs_.addresses, at, scales);
  for_each_lane(at.size, [scales](std::size_t i) { scales[i] = 1; });
}

double FactorLines::scale_of_sum(std::int64_t line) const {
  double scale = 1;
  if (scales_ && sums_integers_ && values_.length() > 0) read_scales({line, 0, 1}, &scale);
  return scale;
}

void FactorLines::read_values(const Stretch& at, FactorStretch& to) const {
  read_unscaled(at, to.values.data());
  if (!scales_ || sums_integers_) return;
  alignas(64) StretchValues scales;
  read_scales(at, scales.data());
  for_each_lane(at.size, [x = to.values.data(), scale = scales.data()](std::size_t i) { x[i] *= scale[i]; });
}

// A kernel that quantizes may subtract the zero point from its sums as a float. The rounding error then depends on the
// zero point's magnitude, even where the weight equals the zero point. Adding 1/32 of that magnitude to the element's
// size allows for eight such roundings, since a sum's bound allows 256.
void FactorLines::add_zero_points_sizes(const Stretch& at, const StretchValues& scales, FactorStretch& to) const {
  alignas(64) StretchValues points;
  zero_points_->read(inputs_.addresses, at, points.data());
  for_each_lane(at.size, [point = points.data(), scale = scales.data(), size = to.sizes.data(),
                          reach = to.reaches.data()](std::size_t i) {
    const double more = size_if_finite(point[i] * scale[i]) / 32;
    size[i] += more;
    reach[i] += more;
  });
}

bool FactorLines::read_all(const Stretch& at, FactorStretch& to) const {
  alignas(64) StretchValues scales;
  read_unscaled(at, to.values.data());
  read_scales(at, scales.data());
  // Until the loop below, `reaches` holds the quantization error of each element's block.
  std::fill_n(to.reaches.begin(), at.size, 0);
  for (std::size_t i = 0; block_ != 0 && i < at.size; ++i) {
    const std::int64_t element = at.line * values_.length() + at.first + static_cast<std::int64_t>(i);
    to.reaches[i] = block_errors_[static_cast<std::size_t>(element / block_)];
  }
  // A scaled element may underflow in any arithmetic.
  const bool may_flush = problem_.may_flush || inputs_.subnormals == Subnormals::flushed || scales_;
  const Leeway leeway{problem_.precision, may_flush ? least_normal_f32 : 0};
  for_each_lane(at.size, [leeway, x = to.values.data(), scale = scales.data(), size = to.sizes.data(),
                          reach = to.reaches.data()](std::size_t i) {
    const double change =
        choose(std::fabs(x[i]) < infinity, leeway(std::fabs(x[i]), std::fabs(scale[i]), reach[i]), reach[i]);
    x[i] *= scale[i];
    size[i] = size_if_finite(x[i]);
    reach[i] = size[i] + change;
  });
  if (zero_points_ && problem_.dynamic_quant != 0) add_zero_points_sizes(at, scales, to);
  return std::memcmp(to.sizes.data(), to.reaches.data(), at.size * sizeof(double)) != 0;
}

}  // namespace benchjit::reference
