// Respells the algorithms and the attributes in a log as options.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>

#include "driver/base/text.hpp"
#include "driver/base/vectors.hpp"
#include "driver/drivers/import/logged_call.hpp"

namespace benchjit::driver {
namespace {

using Parts = std::vector<std::string_view>;

bool has_groups(const Parts& parts) { return parts.size() > 3 && parts[3] != "host_scalar"; }

// Turns a logged scale or zero point, ARG:MASK[:TYPE[:host_scalar | :GROUPS[:MODE]]], into an option's value. Before
// oneDNN 3.4 there is no type. In its place oneDNN 2 has the common value, or a star if that is given at run time.
std::string quantity_option(const Parts& parts, std::string_view value, std::string_view usual_type) {
  if (parts.size() < 2) reject("a scale or a zero point has no mask");
  const bool is_on_host = parts.size() == 4 && parts[3] == "host_scalar";
  if (parts.size() > 4) throw Inexpressible("calls that compute their own scales");
  const std::string_view third = parts.size() > 2 ? parts[2] : "*";
  const bool is_value = third.find_first_not_of("-.0123456789") == std::string_view::npos;
  // The log has only six decimals, so a tiny scale shows as zero, and then keeps the default.
  if (is_value && third != "0.000000") value = third;
  std::string option(parts[0] == "src0" ? "src" : parts[0]);
  if (parts[1] == "0") {
    option += fmt::format(":{}:{}", is_on_host ? "host_scalar" : "common", value);
  } else {
    option += fmt::format(":{}", parts[1]);
  }
  if (has_groups(parts)) return fmt::format("{}:{}:{}", option, third, parts[3]);
  const bool has_own_type = !is_value && third != usual_type && third != "*";
  return has_own_type ? fmt::format("{}:{}", option, third) : option;
}

bool has_groups(std::string_view quantities) {
  return std::ranges::any_of(split(quantities, '+'),
                             [](std::string_view each) { return has_groups(split(each, ':')); });
}

std::string scale_option(const Parts& parts) { return quantity_option(parts, "0.5", "f32"); }
std::string zero_point_option(const Parts& parts) { return quantity_option(parts, "1", "s32"); }

// The log has TYPE:MASK[:TAG]:MASK[:TAG], and the option TYPE.MASK[.TAG]:MASK[.TAG].
std::string select_option(const Parts& parts) {
  std::string option = "select";
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const bool starts_a_tensor = i == 1 || (i > 2 && is_numeral(parts[i]));
    option.append(1, starts_a_tensor ? ':' : '.').append(parts[i]);
  }
  return option;
}

// ALGORITHM[:ALPHA[:BETA[:SCALE]]]. Only oneDNN 2 has the scale, which multiplies the result.
std::string eltwise_option(const Parts& parts, MajorVersion version) {
  const auto part_or = [&](std::size_t place, std::string_view missing) {
    return place < parts.size() ? parts[place] : missing;
  };
  const auto [algorithm, alpha, beta] =
      in_todays_terms({algorithm_option(parts[0]), part_or(1, "0"), part_or(2, "0")}, version);
  std::string option = algorithm;
  if (alpha != "0" || beta != "0") option.append(1, ':').append(alpha);
  if (beta != "0") option.append(1, ':').append(beta);
  if (const std::string_view scale = part_or(3, "1"); scale != "1") option.append("+linear:").append(scale);
  return option;
}

std::string post_op_option(const Parts& parts, MajorVersion version) {
  if (parts[0].starts_with("eltwise_")) return eltwise_option(parts, version);
  if (parts[0] == "binary_select") return select_option(parts);
  return algorithm_option(fmt::to_string(fmt::join(parts, ":")));
}

std::string respelt_list(std::string_view logged, const std::function<std::string(const Parts&)>& respell) {
  // A plus separates the items, so first remove any that is in an exponent, as in 1e+06.
  std::string text(logged);
  for (std::size_t at = 0; (at = text.find("e+", at + 1)) != std::string::npos;) {
    if (is_numeral(text.substr(at - 1, 1))) text.erase(at + 1, 1);
  }
  const auto items = each_of(split(text, '+'), [&](std::string_view item) { return respell(split(item, ':')); });
  return fmt::to_string(fmt::join(items, "+"));
}

}  // namespace

LoggedFunction in_todays_terms(LoggedFunction logged, MajorVersion version) {
  if (logged.algorithm == "bounded_relu") return {"clip", "0", logged.alpha};
  if (logged.algorithm == "logsigmoid") return {"soft_relu", "-1", "0"};
  if (logged.algorithm == "soft_relu_v2") return {"soft_relu", logged.alpha, "0"};
  // hardswish and soft_relu had no parameters in oneDNN 2. In 3, zeros would make the first constant and the second
  // undefined, so zeros suggest version 2.
  const bool has_only_zeros = logged.alpha == "0" && logged.beta == "0";
  if (version == MajorVersion::two || (version == MajorVersion::unknown && has_only_zeros)) {
    if (logged.algorithm == "hardswish") return {"hardswish", "0.16666667", "0.5"};
    if (logged.algorithm == "soft_relu") return {"soft_relu", "1", "0"};
  }
  return logged;
}

std::string algorithm_option(std::string_view logged) {
  for (const std::string_view family : {"eltwise_", "binary_", "reduction_"}) {
    if (logged.starts_with(family)) logged.remove_prefix(family.size());
  }
  return replaced(logged, "_use_dst_for_bwd", "_dst");
}

void add_attributes(const LoggedCall& call, BatchLine& line) {
  constexpr std::array<std::string_view, 4> spelt_alike{"attr-scratchpad", "attr-fpmath", "attr-acc-mode",
                                                        "attr-rounding-mode"};
  for (const std::string_view attribute : split(call.attributes, ' ')) {
    if (attribute.empty()) continue;
    const std::string_view name = attribute.substr(0, attribute.find(':'));
    const std::string_view value = attribute.substr(std::min(name.size() + 1, attribute.size()));
    if (line.driver != "matmul" && (name == "attr-scales" || name == "attr-zero-points") && has_groups(value)) {
      throw Inexpressible("calls with grouped scales or zero points");
    }
    if (contains(spelt_alike, name)) {
      line.add(name, value);
    } else if (name == "scratchpad_mode") {
      line.add("attr-scratchpad", value.substr(0, value.find(';')));
    } else if (name == "attr-fpmath_mode") {
      line.add("attr-fpmath", value);
    } else if (name == "attr-oscale") {
      // oneDNN 2's output scale multiplies before the post-ops, as the source's scale now does in the drivers that had
      // it.
      line.add("attr-scales", respelt_list(fmt::format("src:{}", value), scale_option));
    } else if (name == "attr-deterministic") {
      line.add(name, "true");
    } else if (name == "attr-scales") {
      line.add(name, respelt_list(value, scale_option));
    } else if (name == "attr-zero-points") {
      line.add(name, respelt_list(value, zero_point_option));
    } else if (name == "attr-post-ops") {
      line.add(name, respelt_list(value, [&](const Parts& parts) { return post_op_option(parts, call.version); }));
    } else {
      throw Inexpressible(fmt::format("calls with {}", excerpt(name)));
    }
  }
}

}  // namespace benchjit::driver
