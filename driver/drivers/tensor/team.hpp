// Lends the reference the harness's threads.
#pragma once

#include "driver/base/parallel.hpp"
#include "reference/core/walk.hpp"

namespace benchjit::driver {

inline reference::Team team_of(int threads) {
  return {threads, [](std::size_t count, std::size_t item_bytes, int most_threads, const reference::Team::Work& work) {
            in_parallel(
                count, item_bytes, [&](const Share& share) { work(share.begin, share.end, share.thread); },
                most_threads);
          }};
}

}  // namespace benchjit::driver
