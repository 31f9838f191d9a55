// Makes simpler drafts from one that fails, for shrinking.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "driver/explore/attempts.hpp"

namespace benchjit::driver {

// Drafts with fewer or plainer options, the biggest change first. The option at index `kept` stays as it is.
std::vector<Attempt> with_plainer_options(const Attempt& failed, std::optional<std::size_t> kept);

// Drafts with smaller shapes, the smallest first.
std::vector<Attempt> with_smaller_shapes(const Attempt& failed);

}  // namespace benchjit::driver
