// The arguments of someone's C function, as in `(dst,src,scale,cols,eps)`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "benchjit/operation.hpp"

namespace benchjit::driver {

// Each is passed as a 64-bit integer, which serves a narrower parameter too.
enum class SizeWord : std::uint8_t { n, rows, cols, m, k };

// Each is passed as a float.
enum class ParameterWord : std::uint8_t { alpha, beta, eps, p };

// A tensor's address, one of the problem's numbers, or a literal. `null` is the integer 0.
using ListedArgument = std::variant<Arg, SizeWord, ParameterWord, std::int64_t, float>;

inline constexpr std::size_t max_listed_arguments = 32;

// `text` includes its parentheses. Throws std::invalid_argument.
std::vector<ListedArgument> parse_argument_list(std::string_view text);

}  // namespace benchjit::driver
