// The drafts to try in place of one that fails.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "driver/explore/attempts.hpp"

namespace benchjit::driver {

// With fewer or plainer options, the boldest first. The option at `kept` stays as it is.
std::vector<Attempt> with_plainer_options(const Attempt& failed, std::optional<std::size_t> kept);

// With smaller shapes, the smallest first.
std::vector<Attempt> with_smaller_shapes(const Attempt& failed);

}  // namespace benchjit::driver
