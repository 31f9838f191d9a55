// What a list of samples says about a time.
#pragma once

#include <vector>

#include "driver/model/result.hpp"

namespace benchjit::driver {

// Fills the median, minimum, mean, interval and samples. The interval is the median's, from order statistics, so it
// assumes no distribution. Six samples are the fewest that reach 95%; for fewer it is their whole range.
Timing summarise(std::vector<double> samples_ns);

}  // namespace benchjit::driver
