#include "driver/model/chance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

// Rounds down to a size like those in real models, such as 56, 768 and 4096: a few bits, and then zeros.
std::int64_t round_size(std::int64_t size, Chance& chance) {
  const auto top = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(size)));
  const std::int64_t step = std::max<std::int64_t>(top >> chance.below(3), 1);
  return size / step * step;
}

}  // namespace

// Each dimension gets a random share of the logarithm of the element count.
std::vector<std::int64_t> Chance::sizes(std::size_t rank) const {
  Chance chance(circumstances_.sizes_seed, oddness_, circumstances_);
  const bool is_for_timing = audience().wants_model_sizes;
  std::vector<double> shares(rank);
  for (double& share : shares) share = chance.with(0.15) ? 0 : chance.fraction();
  if (!is_for_timing && chance.with(0.5)) {
    // Long rows, or very many short ones.
    shares[chance.with(0.7) ? rank - 1 : chance.below(rank)] = 20 * static_cast<double>(rank) * chance.fraction();
  }
  shares.back() += 0.05;
  double total = 0;
  for (const double share : shares) total += share;

  std::vector<std::int64_t> sizes;
  auto room = static_cast<double>(circumstances_.elements);
  for (const double share : shares) {
    std::int64_t size = std::max<std::int64_t>(std::llround(std::pow(room, std::min(share / total, 1.0))), 1);
    if (chance.with(is_for_timing ? 0.7 : 0.15)) size = round_size(size, chance);
    sizes.push_back(size);
    room /= static_cast<double>(size);
    total -= share;
  }
  return sizes;
}

std::string Chance::value_of(std::string_view option) const {
  const auto found = circumstances_.values.find(option);
  return found == circumstances_.values.end() ? "" : lower_case(found->second);
}

}  // namespace benchjit::driver
