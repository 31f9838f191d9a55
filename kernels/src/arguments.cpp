// The names of an operation's tensors.
#include <algorithm>
#include <array>
#include <utility>

#include "benchjit/operation.hpp"

namespace benchjit {

std::string name(Arg arg) {
  constexpr std::array<std::pair<Arg, std::string_view>, 16> names{{
      {Arg::src, "src"},
      {Arg::src1, "src1"},
      {Arg::condition, "condition"},
      {Arg::dst, "dst"},
      {Arg::weights, "weights"},
      {Arg::packed_weights, "packed_weights"},
      {Arg::bias, "bias"},
      {Arg::mean, "mean"},
      {Arg::variance, "variance"},
      {Arg::scale, "scale"},
      {Arg::shift, "shift"},
      {Arg::diff_src, "diff_src"},
      {Arg::diff_dst, "diff_dst"},
      {Arg::diff_weights, "diff_weights"},
      {Arg::diff_scale, "diff_scale"},
      {Arg::diff_shift, "diff_shift"},
  }};
  const auto number = static_cast<std::int32_t>(arg);
  if (number >= post_op_arg_base) {
    return "post_op" + std::to_string(number / post_op_arg_base - 1) + "_" + name(Arg{number % post_op_arg_base});
  }
  if (number >= zero_points_arg_base) return name(Arg{number - zero_points_arg_base}) + "_zero_points";
  if (number >= scales_arg_base) return name(Arg{number - scales_arg_base}) + "_scales";
  const auto* known = std::ranges::find(names, arg, &std::pair<Arg, std::string_view>::first);
  return known != names.end() ? std::string(known->second) : "argument " + std::to_string(number);
}

}  // namespace benchjit
