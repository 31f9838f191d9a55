#include "reference/core/ranges.hpp"

#include <vector>

namespace benchjit::reference {

Spacing::Spacing(Type type) {
  if (!is_floating(type)) return;
  unit_ = Number{type, Number::rounded(type, 1).bits + 1}.value() - 1;
  // The spacing of f64 stays a normal number, whose inverse is exact.
  least_power_ = std::max(smallest_normal(type), 0x1p-960);
  greatest_power_ = std::exp2(std::logb(Number{type, Number::rounded(type, INFINITY).bits - 1}.value()));
}

const Spacing& Spacing::of(Type type) {
  static const auto table = [] {
    std::vector<Spacing> all;
    for (int each = 0; each <= static_cast<int>(Type::u64); ++each) all.push_back(Spacing(static_cast<Type>(each)));
    return all;
  }();
  return table[static_cast<std::size_t>(type)];
}

}  // namespace benchjit::reference
