// The kernel that applies one uniform operation to each logical vector of its inputs.
#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "driver/drivers/simd/plan.hpp"
#include "driver/model/trial.hpp"
#include "reference/machine.hpp"

namespace benchjit::driver {

// Tensors 0 to 2 are a, b and c.
inline constexpr std::size_t simd_dst = 3;             // A row for each form.
inline constexpr std::size_t simd_operands_after = 4;  // A row for each form and input.
inline constexpr std::size_t simd_state_before = 5;
inline constexpr std::size_t simd_state_after = 6;

// For tensors 0 to 4. Every other register holds the machine state under test.
inline constexpr auto simd_pointers = std::to_array<reference::Register>({{reference::RegisterKind::general, 0},
                                                                          {reference::RegisterKind::general, 5},
                                                                          {reference::RegisterKind::general, 12},
                                                                          {reference::RegisterKind::general, 1},
                                                                          {reference::RegisterKind::general, 9}});

std::unique_ptr<Kernel> generate_simd(Isa isa, const SimdSpec& spec, const SimdPlan& plan);

}  // namespace benchjit::driver
