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

// For our own kernels, which report where each thread's share starts. The positions are those on both sides of each
// such start, and the first of a row.
PlacesByCall telling_places(const Rows& rows, std::span<const std::int64_t> share_starts);

// For someone else's kernel. A row of up to 4,096 elements gets every position. A longer one gets up to 64 positions at
// each end, and both sides of each point where the usual ways of dividing work among these threads would cut it.
PlacesByCall searching_places(const Rows& rows, int threads);

}  // namespace benchjit::driver
