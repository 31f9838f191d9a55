#include "driver/drivers/import/logged_attributes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "driver/base/text.hpp"

namespace benchjit::driver {
namespace {

using Parts = std::vector<std::string_view>;

bool is_numeral(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// ARG:MASK[:TYPE[:host_scalar | :GROUPS]]. Before oneDNN 3.4 there is no type.
std::string quantity_option(const Parts& parts, std::string_view value, std::string_view usual_type) {
  if (parts.size() < 2) throw std::invalid_argument("a scale or a zero point has no mask");
  const bool is_on_host = parts.size() == 4 && parts[3] == "host_scalar";
  if (parts.size() > 3 && !is_on_host) throw Inexpressible("calls with grouped scales or zero points");
  std::string option(parts[0] == "src0" ? "src" : parts[0]);
  if (parts[1] == "0") {
    option += fmt::format(":{}:{}", is_on_host ? "host_scalar" : "common", value);
  } else {
    option += fmt::format(":{}", parts[1]);
  }
  const bool has_own_type = parts.size() > 2 && parts[2] != usual_type && parts[2] != "*";
  return has_own_type ? fmt::format("{}:{}", option, parts[2]) : option;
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

std::string post_op_option(const Parts& parts) {
  if (parts[0] == "binary_select") return select_option(parts);
  if (parts[0].starts_with("binary_") && parts.size() > 4) throw Inexpressible("calls on strided tensors");
  std::string option = algorithm_option(parts[0]);
  for (const std::string_view part : std::span(parts).subspan(1)) option.append(1, ':').append(part);
  return option;
}

std::string respelt_list(std::string_view logged, std::string (*respell)(const Parts&)) {
  // A plus separates the items, but also stands in a large number.
  std::string text(logged);
  for (std::size_t at = 0; (at = text.find("e+", at + 1)) != std::string::npos;) {
    if (is_numeral(text.substr(at - 1, 1))) text.erase(at + 1, 1);
  }
  std::vector<std::string> items;
  for (const std::string_view item : split(text, '+')) items.push_back(respell(split(item, ':')));
  return fmt::to_string(fmt::join(items, "+"));
}

}  // namespace

std::string algorithm_option(std::string_view logged) {
  for (const std::string_view family : {"eltwise_", "binary_", "reduction_"}) {
    if (logged.starts_with(family)) logged.remove_prefix(family.size());
  }
  return replaced(logged, "_use_dst_for_bwd", "_dst");
}

void add_attributes(std::string_view logged, BatchLine& line) {
  constexpr std::array<std::string_view, 4> spelt_alike{"attr-scratchpad", "attr-fpmath", "attr-acc-mode",
                                                        "attr-rounding-mode"};
  for (const std::string_view attribute : split(logged, ' ')) {
    if (attribute.empty()) continue;
    const std::string_view name = attribute.substr(0, attribute.find(':'));
    const std::string_view value = attribute.substr(std::min(name.size() + 1, attribute.size()));
    if (std::ranges::count(spelt_alike, name) != 0) {
      line.add(name, value);
    } else if (name == "scratchpad_mode") {
      line.add("attr-scratchpad", value.substr(0, value.find(';')));
    } else if (name == "attr-deterministic") {
      line.add(name, "true");
    } else if (name == "attr-scales") {
      line.add(name, respelt_list(value, scale_option));
    } else if (name == "attr-zero-points") {
      line.add(name, respelt_list(value, zero_point_option));
    } else if (name == "attr-post-ops") {
      line.add(name, respelt_list(value, post_op_option));
    } else {
      throw Inexpressible(fmt::format("calls with {}", excerpt(name)));
    }
  }
}

}  // namespace benchjit::driver
