// What ISA names mean: ours, oneDNN's, `native` and `all`.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "benchjit/isa.hpp"

namespace benchjit::driver {

// One of ours, or the best of ours that a oneDNN name includes.
std::optional<Isa> find_isa(std::string_view name);

// What `all` means: those that the CPU has, up to ONEDNN_MAX_CPU_ISA or DNNL_MAX_CPU_ISA.
std::vector<Isa> usable_isas();

// One item of `--isa`. Throws std::invalid_argument.
std::vector<Isa> parse_isas(std::string_view item);

std::vector<std::string_view> isa_choices();

}  // namespace benchjit::driver
