#include "driver/drivers/operations/matmul_drawing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "driver/drivers/operations/matmul_spec.hpp"
#include "driver/drivers/tensor/drawing.hpp"
#include "driver/drivers/tensor/syntax.hpp"

namespace benchjit::driver {
namespace {

enum class Part : std::uint8_t { src, weights, dst };

Dims drawn_dims(const Chance& chance, Part which) {
  const std::vector<Dims> given = drawn_tensors(chance);
  return which == Part::dst ? product_dims(given[0], given[1]) : given[static_cast<std::size_t>(which)];
}

bool is_drawn_as_integer(const Chance& chance, Part which) {
  const std::string types = chance.value_of("dt");
  const std::vector<std::string_view> names = split(types, ':');
  const std::string_view name = names[std::min(static_cast<std::size_t>(which), names.size() - 1)];
  return name.starts_with('s') || name.starts_with('u');
}

// Mostly a usual size of group.
std::int64_t draw_divisor(std::int64_t size, Chance& chance) {
  for (int tries = 0; tries < 8; ++tries) {
    const auto divisor = chance.is_odd() ? 1 + static_cast<std::int64_t>(chance.below(48))
                                         : chance.pick({32, 32, 32, 32, 16, 64, 128, 256});
    if (size % divisor == 0) return divisor;
  }
  return std::max<std::int64_t>(size, 1);
}

// What follows `ARG:` for src or the weights.
std::string draw_grouping(Part which, std::string_view type, Chance& chance) {
  const Dims dims = drawn_dims(chance, which);
  const std::size_t rank = dims.size();
  const bool is_src = which == Part::src;
  if (chance.is_odd() && chance.with(0.3))
    return fmt::format("{}:{}", 1 + chance.below((std::size_t{1} << rank) - 1), type);
  if (chance.with(0.35)) return is_src ? fmt::format("{}:{}", 1 << (rank - 2), type) : fmt::format("per_oc:{}", type);
  // Scales and zero points mostly share their groups.
  Chance theme = chance.theme("group");
  const std::int64_t along = draw_divisor(dims[rank - (is_src ? 1 : 2)], chance.is_odd() ? chance : theme);
  const std::int64_t across = chance.is_odd() ? draw_divisor(dims[rank - (is_src ? 2 : 1)], chance) : 1;
  return fmt::format("{}:{}:{}x{}", chance.pick({"per_ocic", "per_tensor"}), type, is_src ? across : along,
                     is_src ? along : across);
}

std::string draw_entries(Chance& chance, const std::function<bool(Part)>& has_one, const Draw& common,
                         const std::function<std::string_view(Chance&)>& type) {
  std::vector<std::string> entries;
  for (const auto& [name, which] : {Choice<Part>{"src", Part::src}, {"wei", Part::weights}, {"dst", Part::dst}}) {
    if (!has_one(which)) continue;
    if (chance.with(std::array{0.5, 0.2, 0.8}[static_cast<std::size_t>(which)])) {
      entries.push_back(fmt::format("{}:common:{}", name, common(chance)));
    } else {
      entries.push_back(
          fmt::format("{}:{}", name, which == Part::dst ? "per_oc" : draw_grouping(which, type(chance), chance)));
    }
  }
  return fmt::to_string(fmt::join(entries, "+"));
}

}  // namespace

// The elements are those of the weights, or of src where that is the larger.
std::string draw_matmul_descriptor(Chance& chance) {
  const Dims sizes = chance.sizes(2);
  std::int64_t depth = sizes[1];
  if (chance.with(chance.audience().wants_model_sizes ? 0.9 : 0.6)) depth = (depth + 31) / 32 * 32;
  if (chance.is_extreme() && chance.with(0.05)) depth = 0;
  const double most = std::min(static_cast<double>(std::max(sizes[0], depth)), 300.0);
  std::int64_t rows =
      chance.with(0.4) ? chance.pick({1, 1, 1, 2, 3, 4, 5, 8}) : std::llround(std::pow(most, chance.fraction()));
  std::int64_t columns = sizes[0];
  if (chance.with(0.25)) std::swap(rows, columns);

  Dims src;
  Dims weights;
  for (int left = chance.is_odd() ? chance.pick({1, 2, 3}) : chance.pick({0, 0, 0, 1}); left > 0; --left) {
    const std::int64_t size = chance.pick({1, 2, 2, 3, 5});
    const bool may_broadcast = chance.audience().takes_broadcasts;
    src.push_back(may_broadcast && chance.with(0.15) ? 1 : size);
    weights.push_back(may_broadcast && chance.with(0.35) ? 1 : size);
    std::int64_t& larger = rows > columns ? rows : columns;
    larger = (larger + size - 1) / size;
  }
  src.insert(src.end(), {rows, depth});
  weights.insert(weights.end(), {depth, columns});
  return pair_text(src, weights);
}

std::string draw_matmul_types(Chance& chance) {
  const std::string_view usual = chance.pick({"f32", "f32", "f32", "bf16", "bf16", "f16"});
  const std::string_view any = chance.pick({"f32", "bf16", "f16", "f8_e5m2", "f8_e4m3", "s8", "u8"});
  const std::string_view integer = chance.pick({"s8", "s8", "u8", "s4", "s4", "u4"});
  const std::string_view dst =
      chance.with(0.3) ? chance.pick(element_type_names()) : chance.pick<std::string_view>({"f32", usual});
  const double kind = chance.fraction();
  if (kind < 0.3) return fmt::format("{0}:{0}:{1}", usual, dst);
  if (kind < 0.6) return fmt::format("{}:{}:{}", usual, integer, dst);
  if (kind < 0.85)
    return fmt::format("{}:{}:{}", chance.pick({"u8", "s8"}), chance.with(0.4) ? "s8" : integer,
                       chance.with(0.3) ? "s32" : dst);
  return fmt::format("{}:{}:{}", chance.pick({"f32", "bf16", "f16", "f8_e5m2", "f8_e4m3"}), any, dst);
}

std::string draw_matrix_tag(Chance& chance) { return chance.is_odd() ? draw_any_layout(chance) : ""; }

std::string draw_weights_tag(Chance& chance) {
  if (chance.is_odd()) return draw_any_layout(chance);
  std::string transposed = std::string("abcdefgh").substr(0, drawn_rank(chance));
  std::swap(transposed.back(), transposed[transposed.size() - 2]);
  return chance.pick<std::string>({"", "", "abx", transposed});
}

std::string draw_matmul_strides(Chance& chance) {
  if (!chance.is_odd() || chance.with(0.4)) return "";
  const auto each = [&](Part which) { return draw_strides_of(drawn_dims(chance, which), chance); };
  return fmt::to_string(fmt::join(each_of(std::array{Part::src, Part::weights, Part::dst}, each), ":"));
}

std::string draw_bias_type(Chance& chance) {
  if (chance.with(0.6)) return "";
  return std::string(chance.with(0.6) ? "f32" : chance.pick(element_type_names()));
}

std::string draw_bias_mask(Chance& chance) {
  const std::size_t masks = std::size_t{1} << drawn_rank(chance);
  return chance.value_of("bia-dt").empty() ? "" : std::to_string(chance.with(0.6) ? masks / 2 : chance.below(masks));
}

std::string draw_dynamic_quant(Chance& chance) {
  if (is_drawn_as_integer(chance, Part::src) || !chance.with(is_drawn_as_integer(chance, Part::weights) ? 0.5 : 0.03))
    return "";
  Chance theme = chance.theme("group");
  return std::to_string(draw_divisor(drawn_dims(chance, Part::src).back(), chance.with(0.7) ? theme : chance));
}

std::string draw_matmul_scales(Chance& chance) {
  const auto has_one = [&](Part which) {
    return is_drawn_as_integer(chance, which) ? chance.with(which == Part::weights ? 0.7 : 0.4)
                                              : chance.is_odd() && chance.with(0.5);
  };
  return draw_entries(chance, has_one, draw_number, [](Chance& each) {
    return each.pick({"f32", "f32", "f16", "f16", "bf16"});
  });
}

std::string draw_matmul_zero_points(Chance& chance) {
  const auto has_one = [&](Part which) {
    return is_drawn_as_integer(chance, which) && chance.with(which == Part::dst ? 0.15 : 0.3);
  };
  return draw_entries(
      chance, has_one,
      [](Chance& each) {
        return std::to_string(each.pick({-7, 1, 3, 8, 128}));
      },
      [](Chance& each) {
        return each.pick({"s32", "s8", "u8", "s4", "u4"});
      });
}

std::string draw_fpmath(Chance& chance) {
  return chance.with(0.85) ? "" : chance.pick({"bf16", "bf16:true", "bf16:true", "f16:true", "tf32", "any:true"});
}

}  // namespace benchjit::driver
