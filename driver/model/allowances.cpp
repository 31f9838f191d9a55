#include "driver/model/allowances.hpp"

#include <algorithm>

#include "driver/base/limits.hpp"
#include "driver/base/values.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<bool Allowances::*>, 3> allowance_flags{{
    {allowance_names[0], &Allowances::signed_zero},
    {allowance_names[1], &Allowances::subnormals},
    {allowance_names[2], &Allowances::nonfinite},
}};

constexpr std::string_view ulp_prefix = "ulp:";

}  // namespace

Allowances operator|(const Allowances& a, const Allowances& b) {
  return {a.signed_zero || b.signed_zero, a.subnormals || b.subnormals, a.nonfinite || b.nonfinite,
          std::max(a.ulp, b.ulp)};
}

Allowances parse_allowances(std::string_view text) {
  Allowances allowances;
  if (text.empty()) return allowances;
  for (const std::string_view item : split_list(text)) {
    if (const auto* flag = find_named(item, allowance_flags)) {
      allowances.*flag->value = true;
    } else if (equal_ignoring_case(item.substr(0, ulp_prefix.size()), ulp_prefix)) {
      allowances.ulp = parse_integer("the number of ulp", item.substr(ulp_prefix.size()), 0, limits::ulp);
    } else {
      refuse_name("allowance", item, allowance_names);
    }
  }
  return allowances;
}

std::string allowances_text(const Allowances& allowances) {
  std::string text;
  for (const auto& [name, flag] : allowance_flags) {
    if (allowances.*flag) text.append(name).append(1, ',');
  }
  if (allowances.ulp != 0) return text.append(ulp_prefix).append(std::to_string(allowances.ulp));
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace benchjit::driver
