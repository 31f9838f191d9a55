// Sizes and addresses as whole numbers of a unit.
#pragma once

#include <cstddef>

namespace benchjit::driver {

constexpr std::size_t round_up_to(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace benchjit::driver
