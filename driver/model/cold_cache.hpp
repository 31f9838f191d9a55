// The value of --cold-cache, as benchdnn spells it: `wei`, `all+tlb`, `all+tlb:1.5G`.
#pragma once

#include <string>
#include <string_view>

#include "driver/model/settings.hpp"

namespace benchjit::driver {

// Throws std::invalid_argument.
ColdCache parse_cold_cache(std::string_view text);

std::string cold_cache_text(const ColdCache& cold);

}  // namespace benchjit::driver
