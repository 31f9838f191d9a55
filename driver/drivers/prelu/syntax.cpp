#include "driver/drivers/prelu/syntax.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "driver/base/escape.hpp"
#include "driver/base/limits.hpp"

namespace benchjit::driver {
namespace {

Dims parse_dims(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, 'x');
  if (parts.size() > max_rank) {
    throw std::invalid_argument(fmt::format("the rank is {}, but must be 1 to {}", parts.size(), max_rank));
  }
  Dims dims(parts.size());
  std::ranges::transform(parts, dims.begin(),
                         [](auto part) { return parse_integer<std::int64_t>("a dimension", part); });
  return dims;
}

std::string parse_problem_name(std::string_view text) {
  if (text.size() >= 2 && text.starts_with('"') && text.ends_with('"')) text = text.substr(1, text.size() - 2);
  if (text.size() > limits::name_bytes) {
    throw std::invalid_argument(fmt::format("the name is longer than the limit of {} bytes", limits::name_bytes));
  }
  if (std::ranges::any_of(text, is_control)) throw std::invalid_argument("a name can't hold a control character");
  if (!is_utf8(text)) throw std::invalid_argument("the name is in another encoding than UTF-8; save it as UTF-8");
  return std::string(text);
}

// Capitals mark blocked dimensions, so only a tag without blocks can be written all in them.
std::string parse_tag(std::string_view text) {
  const bool all_capitals = std::ranges::all_of(text, [](char letter) { return letter >= 'A' && letter <= 'Z'; });
  if (equal_ignoring_case(text, "any")) return "any";
  std::string tag = all_capitals ? lower_case(text) : std::string(text);
  try {
    // Every tag that is well formed fits rank 1, if it has the first dimension at all.
    layout_from_tag(tag, 1);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(printable(error.what()) + suggestion(text, common_tags));
  }
  return tag;
}

std::vector<std::string_view> split_pair(std::string_view what, std::string_view text) {
  std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() > 2) refuse_value(what, text, "SRC:WEI, or one for both");
  return parts;
}

}  // namespace

PreluShape parse_prelu_shape(std::string_view descriptor) {
  const std::string sizes = lower_case(descriptor.substr(0, descriptor.find('_')));
  const std::string_view named = descriptor.substr(sizes.size());
  const std::vector<std::string_view> tensors = split(sizes, ':');
  if (tensors.size() != 2 || !(named.empty() || equal_ignoring_case(named.substr(0, 2), "_n"))) {
    throw std::invalid_argument("a PReLU problem is SRC:WEI or SRC:WEI_n\"name\", as in 8x3x5:1x3x1");
  }
  PreluShape shape{parse_dims(tensors[0]), parse_dims(tensors[1]),
                   named.empty() ? "" : parse_problem_name(named.substr(2))};
  if (shape.weights.size() < shape.src.size()) shape.weights.resize(shape.src.size(), 1);
  return shape;
}

PreluTypes parse_prelu_types(std::string_view text) {
  const auto parts = split_pair("the pair of types", text);
  return {parse_named("type", parts.front(), prelu_type_table).type,
          parse_named("type", parts.back(), prelu_type_table).type};
}

PreluTags parse_prelu_tags(std::string_view text) {
  const auto parts = split_pair("the pair of tags", text);
  PreluTags tags{parse_tag(parts.front()), parts.size() == 2 ? parse_tag(parts.back()) : "any"};
  if (tags.src == "any") {
    throw std::invalid_argument("only the weights can be 'any': give the source a tag, such as abx");
  }
  return tags;
}

}  // namespace benchjit::driver
