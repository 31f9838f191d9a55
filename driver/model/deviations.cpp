#include "driver/model/deviations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace benchjit::driver {
namespace {

constexpr double most_modest = widest_hint.abs;

// A hint allows at least this many times the worst error seen, so that it holds on other seeds too.
constexpr double margin = 2;

struct Rung {
  double rel = 0;
  int ulp = 0;
};

// The values of `ulp` and `rel` that a hint may have. Each is at most twice the one before, so with `margin` a hint is
// at most four times the worst error.
constexpr std::array<Rung, 32> ladder{{
    {},     {0, 2}, {0, 4}, {0, 8}, {0, 16}, {0, 32}, {0, 64}, {0, 128}, {0, 256}, {0, 500},      {0, 1000},
    {1e-7}, {2e-7}, {3e-7}, {5e-7}, {1e-6},  {2e-6},  {3e-6},  {5e-6},   {1e-5},   {2e-5},        {3e-5},
    {5e-5}, {1e-4}, {2e-4}, {3e-4}, {5e-4},  {1e-3},  {2e-3},  {3e-3},   {5e-3},   {most_modest},
}};

double error_beyond(Rung rung, const Deviation& deviation) {
  if (rung.rel > 0) return std::max(deviation.error - rung.rel / margin * deviation.magnitude.size, 0.0);
  if (deviation.ulps <= std::min(rung.ulp / margin, deviation.plausible_ulps)) return 0;
  // A zero of the wrong sign has an error of 0, but still needs a nonzero `abs` or `rel` to be accepted.
  return std::max(deviation.error, static_cast<double>(std::numeric_limits<float>::denorm_min()));
}

bool is_rounding(const Deviation& deviation) {
  if (deviation.error == Deviation::too_far) return false;
  return deviation.ulps <= deviation.plausible_ulps ||
         margin * deviation.error <= most_modest * (1 + deviation.magnitude.size);
}

// It goes through text, so that it is exactly the number that the user will type.
double rounded_up_to_one_digit(double value) {
  if (value == 0 || value > most_modest) return value;
  const int exponent = static_cast<int>(std::floor(std::log10(value)));
  return std::stod(fmt::format("{}e{}", std::ceil(value / std::pow(10.0, exponent)), exponent));
}

double tolerance_at(Magnitude magnitude, const Allowances& numbers) {
  return std::max(numbers.abs + numbers.rel * magnitude.size, numbers.ulp * magnitude.ulp);
}

}  // namespace

bool Deviation::Excuses::has_one_in(const Allowances& allowances) const {
  return (signed_zero && allowances.signed_zero) || (subnormals && allowances.subnormals) ||
         (nonfinite && allowances.nonfinite);
}

bool Deviation::is_allowed_by(const Allowances& allowances) const {
  const bool has_bound = allowances.abs > 0 || allowances.rel > 0;
  return excuses.has_one_in(allowances) || ulps <= allowances.ulp ||
         (has_bound && error <= allowances.abs + allowances.rel * magnitude.size);
}

void Deviations::Group::widen_to(Magnitude magnitude) {
  if (magnitude.size < least.size) least = magnitude;
  if (magnitude.size > greatest.size) greatest = magnitude;
}

Allowances Deviations::Group::numbers_at(std::size_t rung) const {
  return {
      .abs = rounded_up_to_one_digit(margin * errors_beyond[rung]), .rel = ladder[rung].rel, .ulp = ladder[rung].ulp};
}

// Finds the `ulp` or `rel` that, with the `abs` that it still needs, is the tightest. An `abs` is loose for small
// values and a `rel` for large ones, so the tolerances at both ends are multiplied. A hint with two numbers is chosen
// only if it is clearly tighter than a hint with one.
std::optional<std::size_t> Deviations::Group::narrowest_rung() const {
  std::optional<std::size_t> best;
  double best_width = Deviation::too_far;
  for (std::size_t rung = 0; rung < ladder.size(); ++rung) {
    const Allowances numbers = numbers_at(rung);
    const double width =
        tolerance_at(least, numbers) * tolerance_at(greatest, numbers) * (rung != 0 && numbers.abs > 0 ? 4 : 1);
    if (numbers.abs > most_modest || width >= best_width) continue;
    best = rung;
    best_width = width;
  }
  return best;
}

Deviations::Group& Deviations::group_of(Deviation::Excuses excuses) {
  const auto group = std::ranges::find(groups_, excuses, &Group::excuses);
  return group != groups_.end() ? *group : groups_.emplace_back(Group{excuses});
}

void Deviations::add(Deviation deviation) {
  // `nonfinite` isn't offered for a masked row or a mere rounding error, since it would let real faults through as
  // well.
  if (deviation.is_masked || is_rounding(deviation)) deviation.excuses.nonfinite = false;
  Group& group = group_of(deviation.excuses);
  std::ranges::transform(group.errors_beyond, ladder, group.errors_beyond.begin(),
                         [&](double most, Rung rung) { return std::max(most, error_beyond(rung, deviation)); });
  group.widen_to(deviation.magnitude);
}

void Deviations::add(const Deviations& other) {
  if (other.empty()) return;
  granted_ = granted_ | other.granted_;
  for (const Group& added : other.groups_) {
    Group& group = group_of(added.excuses);
    std::ranges::transform(group.errors_beyond, added.errors_beyond, group.errors_beyond.begin(), std::ranges::max);
    group.widen_to(added.least);
    group.widen_to(added.greatest);
  }
}

// First chooses `abs`, `rel` or `ulp` to cover the errors that no named allowance excuses. Then adds a named allowance,
// such as `subnormals`, only for errors that those numbers don't cover already.
std::optional<Allowances> Deviations::hint() const {
  Allowances hint;
  std::size_t rung = 0;
  if (const auto unexcused = std::ranges::find(groups_, Deviation::Excuses{}, &Group::excuses);
      unexcused != groups_.end()) {
    const std::optional<std::size_t> narrowest = unexcused->narrowest_rung();
    if (!narrowest) return std::nullopt;
    rung = *narrowest;
    hint = unexcused->numbers_at(rung);
  }
  const auto is_covered = [&](const Group& group) {
    return group.excuses.has_one_in(hint) || group.numbers_at(rung).abs <= hint.abs;
  };
  hint.signed_zero = hint.subnormals = hint.nonfinite = true;
  for (bool* const excuse : {&hint.nonfinite, &hint.subnormals, &hint.signed_zero}) {
    *excuse = false;
    *excuse = !std::ranges::all_of(groups_, is_covered);
  }
  return granted_ | hint;
}

}  // namespace benchjit::driver
