#include "reference/core/elementary.hpp"

namespace benchjit::reference::elementary {

// Interpolates at Chebyshev's nodes by divided differences, and multiplies Newton's form out.
Erfc::Erfc() {
  constexpr std::size_t size = std::tuple_size_v<decltype(coefficients_)>;
  std::array<long double, size> nodes{};
  std::array<long double, size> differences{};
  for (std::size_t i = 0; i < size; ++i) {
    nodes[i] = std::cos(std::numbers::pi * (static_cast<double>(i) + 0.5) / size);
    const long double share = (nodes[i] + 1) / (2 * stretch);
    const long double z = pivot * share / (1 - share);
    differences[i] = std::erfc(z) * std::exp(z * z) * (1 + 2 * z);
  }
  for (std::size_t order = 1; order < size; ++order) {
    for (std::size_t i = size - 1; i >= order; --i) {
      differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order]);
    }
  }
  std::array<long double, size> powers{};
  for (std::size_t node = size; node-- > 0;) {
    for (std::size_t i = size - 1; i > 0; --i) powers[i] = powers[i - 1] - nodes[node] * powers[i];
    powers[0] = differences[node] - nodes[node] * powers[0];
  }
  for (std::size_t i = 0; i < size; ++i) coefficients_[i] = static_cast<double>(powers[i]);
}

}  // namespace benchjit::reference::elementary
