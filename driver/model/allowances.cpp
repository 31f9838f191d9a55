#include "driver/model/allowances.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "driver/base/limits.hpp"
#include "driver/base/values.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<bool Allowances::*>, 5> allowance_flags{{
    {allowance_names[3], &Allowances::rounded_mean},
    {allowance_names[4], &Allowances::onnx},
    {allowance_names[5], &Allowances::signed_zero},
    {allowance_names[6], &Allowances::subnormals},
    {allowance_names[7], &Allowances::nonfinite},
}};

std::optional<std::string_view> value_after(std::string_view prefix, std::string_view item) {
  if (!equal_ignoring_case(item.substr(0, prefix.size()), prefix)) return std::nullopt;
  return item.substr(prefix.size());
}

double parse_error(std::string_view what, std::string_view text) {
  return parse_real(what, text, 0, std::numeric_limits<float>::max());
}

SourceRange parse_domain(std::string_view text) {
  constexpr SourceRange unlimited;
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) refuse_value("the range of outside", text, "LO:HI");
  const double low = parse_real("LO of outside", text.substr(0, colon), unlimited.low, unlimited.high);
  return {low, parse_real("HI of outside", text.substr(colon + 1), low, unlimited.high)};
}

Allowances parse_allowance(std::string_view item) {
  if (const auto error = value_after("abs:", item)) return {.abs = parse_error("A of abs", *error)};
  if (const auto error = value_after("rel:", item)) return {.rel = parse_error("R of rel", *error)};
  if (const auto range = value_after("outside:", item)) return {.domain = parse_domain(*range)};
  if (const auto ulp = value_after("ulp:", item))
    return {.ulp = parse_integer("the number of ulp", *ulp, 0, limits::ulp)};
  const auto* flag = find_named(item, allowance_flags);
  if (flag == nullptr) refuse_name("allowance", item, allowance_names);
  Allowances one;
  one.*flag->value = true;
  return one;
}

}  // namespace

Allowances operator|(const Allowances& a, const Allowances& b) {
  const double low = std::max(a.domain.low, b.domain.low);
  Allowances both{.abs = std::max(a.abs, b.abs),
                  .rel = std::max(a.rel, b.rel),
                  .domain = {low, std::max(low, std::min(a.domain.high, b.domain.high))},
                  .ulp = std::max(a.ulp, b.ulp)};
  for (const auto& [name, flag] : allowance_flags) both.*flag = a.*flag || b.*flag;
  return both;
}

Allowances parse_allowances(std::string_view text) {
  Allowances allowances;
  if (text.empty()) return allowances;
  for (const std::string_view item : split_list(text)) {
    const Allowances one = parse_allowance(item);
    if (one.limits_domain() && allowances.limits_domain()) reject("outside takes only one range");
    allowances = allowances | one;
  }
  return allowances;
}

std::string allowances_text(const Allowances& allowances) {
  const auto text_of = [](double number) { return without_padded_exponent(fmt::to_string(number)); };
  std::vector<std::string> items;
  if (allowances.abs != 0) items.push_back("abs:" + text_of(allowances.abs));
  if (allowances.rel != 0) items.push_back("rel:" + text_of(allowances.rel));
  if (allowances.limits_domain()) {
    items.push_back(fmt::format("outside:{}:{}", text_of(allowances.domain.low), text_of(allowances.domain.high)));
  }
  for (const auto& [name, flag] : allowance_flags) {
    if (allowances.*flag) items.emplace_back(name);
  }
  if (allowances.ulp != 0) items.push_back(fmt::format("ulp:{}", allowances.ulp));
  return fmt::to_string(fmt::join(items, ","));
}

}  // namespace benchjit::driver
