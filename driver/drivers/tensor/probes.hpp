// Chooses the places in a row at which the element that decides its result is tried. A maximum that skips one place is
// right on all data but that which has its greatest element there.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "driver/drivers/tensor/rows.hpp"

namespace benchjit::driver {

// For each call, a place for each row.
using PlacesByCall = std::vector<std::vector<std::int64_t>>;

// For a kernel that tells where its threads' shares start: both sides of those offsets, and a row's start.
PlacesByCall telling_places(const Rows& rows, std::span<const std::int64_t> share_starts);

// For a kernel of which nothing is known: every place of a short row. Of a long one, the places near its ends and
// those where the usual ways of dividing it among these threads would cut it.
PlacesByCall searching_places(const Rows& rows, int threads);

}  // namespace benchjit::driver
