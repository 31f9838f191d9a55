// The names of enumerations, as options and reports spell them.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "driver/base/values.hpp"
#include "driver/model/result.hpp"
#include "driver/model/settings.hpp"

namespace benchjit::driver {

inline constexpr std::array<Choice<Mode>, 6> mode_names{{
    {"C", Mode::check},
    {"P", Mode::perf},
    {"F", Mode::fast_perf},
    {"L", Mode::list},
    {"I", Mode::generate},
    {"R", Mode::run},
}};

inline constexpr std::array<Choice<Rule>, 2> rule_names{{
    {"exact", Rule::full},
    {"loose", Rule::loose},
}};

inline constexpr std::array<Choice<Prototype>, 5> prototype_names{{
    {"array", Prototype::array},
    {"scalar", Prototype::scalar},
    {"xmm", Prototype::xmm},
    {"ymm", Prototype::ymm},
    {"zmm", Prototype::zmm},
}};

inline constexpr std::array<Choice<ColdTensors>, 3> cold_tensors_names{{
    {"none", ColdTensors::none},
    {"wei", ColdTensors::weights},
    {"all", ColdTensors::all},
}};

inline constexpr std::array<Choice<Steps>, 3> steps_names{{
    {"after-timing", Steps::after_timing},
    {"executed", Steps::executed},
    {"initialized", Steps::initialized},
}};

inline constexpr std::array<Choice<Status>, 5> status_names{{
    {"passed", Status::passed},
    {"mistrusted", Status::mistrusted},
    {"failed", Status::failed},
    {"skipped", Status::skipped},
    {"listed", Status::listed},
}};

inline constexpr std::array<Choice<ViolationKind>, 5> violation_names{{
    {"memory", ViolationKind::memory},
    {"abi", ViolationKind::abi},
    {"isa", ViolationKind::isa},
    {"crash", ViolationKind::crash},
    {"hang", ViolationKind::hang},
}};

// `wei`, `all+tlb`, `all+tlb:1.5G`. Throws std::invalid_argument.
ColdCache parse_cold_cache(std::string_view text);

std::string cold_cache_text(const ColdCache& cold);

}  // namespace benchjit::driver
