#include "driver/drivers/tensor/drawing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "driver/drivers/tensor/attribute_syntax.hpp"

namespace benchjit::driver {
namespace {

// The dimensions' own order, or less often any other.
std::vector<std::size_t> draw_order(Chance& chance, std::size_t rank) {
  std::vector<std::size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (chance.with(0.5)) return order;
  for (std::size_t left = rank; left > 1; --left) std::swap(order[left - 1], order[chance.below(left)]);
  return order;
}

std::string draw_policy(Chance& chance) {
  if (chance.with(0.8)) return chance.pick({"common", "per_oc", "per_tensor"});
  return std::to_string(1 + chance.below((std::size_t{1} << drawn_rank(chance)) - 1));
}

bool has_attribute(Chance& chance) { return chance.is_odd() && !chance.value_of("dir").starts_with("bwd"); }

std::string draw_quantizations(Chance& chance, const Draw& common) {
  std::vector<std::string> entries;
  for (const std::string_view tensor : {"src", "dst", "src1"}) {
    if (!chance.with(tensor == "src1" ? 0.15 : 0.6)) continue;
    const std::string policy = draw_policy(chance);
    entries.push_back(fmt::format("{}:{}{}", tensor, policy, policy == "common" ? ':' + common(chance) : ""));
  }
  return fmt::to_string(fmt::join(entries, "+"));
}

std::string draw_post_op(Chance& chance) {
  const double kind = chance.fraction();
  if (kind < 0.15)
    return chance.with(0.7) ? "sum:" + chance.pick<std::string>({"1", "0.5"}) : "sum:" + draw_number(chance) + ":2";
  if (kind < 0.2) return "prelu:" + draw_policy(chance);
  if (kind < 0.55) {
    const Spelt<EltwiseAlgorithm> algorithm = read_eltwise_algorithm(chance.pick(eltwise_algorithm_names()));
    return fmt::format("{}:{}", algorithm.text, fmt::join(draw_coefficients(algorithm.value, chance), ":"));
  }
  const std::string_view algorithm =
      chance.with(0.6) ? chance.pick({"add", "mul"}) : chance.pick(binary_algorithm_names());
  const std::string type = draw_types(element_type_names())(chance);
  const std::string policy = draw_policy(chance);
  if (algorithm == "select") return fmt::format("select:{}.{}:{}", type, policy, draw_policy(chance));
  const std::string tag = draw_tag_or_any(chance);
  const bool is_view = policy == "per_tensor" && chance.is_odd();
  const std::string strides = is_view ? draw_strides_of(drawn_tensors(chance).front(), chance) : "";
  return fmt::format("{}:{}:{}:{}{}{}", algorithm, type, policy, tag, strides.empty() ? "" : ":", strides);
}

}  // namespace

Dims draw_dims(Chance& chance) {
  const std::size_t rank =
      chance.is_odd() ? 1 + chance.below(max_rank) : chance.pick({1U, 2U, 2U, 2U, 2U, 3U, 3U, 4U, 4U, 4U});
  Dims dims = chance.sizes(rank);
  if (chance.is_extreme() && chance.with(0.1)) dims.front() = 0;
  return dims;
}

Dims draw_part_of(Dims dims, Chance& chance) {
  const std::size_t last = dims.size() - 1;
  const std::size_t kind = chance.below(6);
  for (std::size_t dim = 0; dim <= last; ++dim) {
    // All, none, the channels, a row, one value for each row, or any.
    const bool is_kept = std::array{true, false, dim == 1, dim == last, dim != last, chance.with(0.5)}[kind];
    if (!is_kept) dims[dim] = 1;
  }
  return dims;
}

std::vector<Dims> drawn_tensors(const Chance& chance) {
  return each_of(split(chance.descriptor(), ':'), [](std::string_view text) { return parse_dims(text); });
}

std::size_t drawn_rank(const Chance& chance) { return split(split(chance.descriptor(), ':').front(), 'x').size(); }

std::string draw_direction(Chance& chance) {
  return chance.pick({"FWD_D", "FWD_D", "FWD_I", "FWD_I", "BWD_D", "BWD_DW"});
}

Draw draw_types(std::vector<std::string_view> names, std::size_t count) {
  return [names = std::move(names), count](Chance& chance) {
    Chance theme = chance.theme("type");
    const std::string_view shared =
        theme.with(0.5) ? theme.pick({"f32", "f32", "f32", "bf16", "f16"}) : theme.pick(names);
    std::vector<std::string_view> types(count, shared);
    for (std::string_view& type : types) {
      if (chance.with(0.3)) type = chance.with(0.4) ? "f32" : chance.pick(names);
    }
    return fmt::to_string(fmt::join(types, ":"));
  };
}

std::string draw_any_layout(Chance& chance) {
  std::string letters;
  for (const std::size_t dim : draw_order(chance, drawn_rank(chance))) letters += static_cast<char>('a' + dim);
  std::string blocks;
  for (int count = chance.pick({0, 0, 1, 1, 2, 3}); count > 0; --count) {
    char& letter = letters[chance.below(letters.size())];
    const std::string name = lower_case({&letter, 1});
    blocks += fmt::format("{}{}", chance.pick({2, 3, 4, 5, 7, 8, 16, 16}), name);
    letter = static_cast<char>(name.front() - 'a' + 'A');
  }
  return letters + blocks;
}

std::string draw_source_tag(Chance& chance) {
  if (chance.is_odd()) return draw_any_layout(chance);
  Chance theme = chance.theme("layout");
  return (chance.with(0.75) ? theme : chance)
      .pick({"abx", "abx", "abx", "abx", "abx", "axb", "axb", "aBx8b", "aBx16b"});
}

std::string draw_tag_or_any(Chance& chance) { return chance.is_odd() ? draw_source_tag(chance) : "any"; }

std::string draw_tag_pair(Chance& chance) {
  const std::string first = draw_source_tag(chance);
  return first + ':' + draw_tag_or_any(chance);
}

std::string draw_strides_of(const Dims& dims, Chance& chance) {
  if (chance.with(0.2)) return "";
  const std::vector<std::size_t> order = draw_order(chance, dims.size());
  Dims strides(dims.size());
  std::int64_t span = chance.pick({1, 1, 1, 1, 1, 1, 2, 3});
  std::for_each(order.rbegin(), order.rend(), [&](std::size_t dim) {
    strides[dim] = span;
    span = span * std::max<std::int64_t>(dims[dim], 1) + chance.pick({0, 0, 1, 5, 16, 64});
  });
  return dims_text(strides);
}

// A tensor that the descriptor doesn't give is no larger than those that it does.
std::string draw_strides(Chance& chance, std::size_t tensors) {
  if (!chance.is_odd() || chance.with(0.4)) return "";
  std::vector<Dims> all = drawn_tensors(chance);
  Dims largest = all.front();
  std::ranges::transform(largest, all.back(), largest.begin(), std::ranges::max);
  all.resize(tensors, largest);
  return fmt::to_string(fmt::join(each_of(all, [&](const Dims& dims) { return draw_strides_of(dims, chance); }), ":"));
}

std::string draw_number(Chance& chance) {
  const std::string sign = chance.with(0.25) ? "-" : "";
  if (!chance.is_extreme()) return sign + chance.pick({"0.1", "0.25", "0.3", "0.5", "1", "1.5", "2", "3"});
  return sign +
         chance.pick({"0", "1e-45", "4e-45", "1e-41", "2.3e-39", "1.3e-38", "1e-25", "1e25", "1e38", "3.4028235e38"});
}

std::array<std::string, 2> draw_coefficients(EltwiseAlgorithm algorithm, Chance& chance) {
  using enum EltwiseAlgorithm;
  const bool is_usual = chance.with(0.6);
  std::array<std::string, 2> any{draw_number(chance), draw_number(chance)};
  switch (algorithm) {
    case relu:
    case relu_dst: return {is_usual ? "0" : any[0], "0"};
    case elu:
    case elu_dst:
    case soft_relu:
    case swish: return {is_usual ? "1" : any[0], "0"};
    case hardsigmoid:
    case hardswish: return is_usual ? std::array<std::string, 2>{"0.16666667", "0.5"} : any;
    case clip:
    case clip_v2:
    case clip_v2_dst:
      std::ranges::sort(any, {}, [](const std::string& text) { return read_float(text).value; });
      return is_usual ? std::array<std::string, 2>{"0", "6"} : any;
    case linear:
    case pow: return any;
    default: return {"0", "0"};
  }
}

std::string draw_scales(Chance& chance) { return has_attribute(chance) ? draw_quantizations(chance, draw_number) : ""; }

std::string draw_zero_points(Chance& chance) {
  const std::string type = draw_types(element_type_names())(chance);
  if (!has_attribute(chance) || is_floating(read_element_type(type).value.get())) return "";
  return draw_quantizations(chance, [](Chance& each) { return std::to_string(each.pick({-7, 1, 3, 100})); });
}

std::string draw_post_ops(Chance& chance) {
  if (!has_attribute(chance)) return "";
  std::vector<std::string> all(chance.is_extreme() ? chance.pick({4U, 8U, 32U}) : chance.pick({1U, 1U, 1U, 2U, 3U}));
  for (std::string& post_op : all) post_op = draw_post_op(chance);
  return fmt::to_string(fmt::join(all, "+"));
}

}  // namespace benchjit::driver
