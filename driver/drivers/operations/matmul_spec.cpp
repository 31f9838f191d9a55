#include "driver/drivers/operations/matmul_spec.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/operations/matmul_drawing.hpp"

namespace benchjit::driver {
namespace {

Spelt<std::array<ElementType, 3>> read_three_types(std::string_view text) {
  std::vector<std::string_view> names = split(text, ':');
  if (names.size() == 1) names.resize(3, text);
  if (names.size() != 3) refuse_value("the types", text, "SRC:WEI:DST, or one for all three");
  const auto types = each_of(names, [](std::string_view name) { return read_element_type(name).value; });
  return {{types[0], types[1], types[2]}, fmt::to_string(fmt::join(names_of(types), ":"))};
}

Spelt<std::optional<ElementType>> read_bias_type(std::string_view text) {
  if (equal_ignoring_case(text, "undef")) return {std::nullopt, "undef"};
  const Spelt<ElementType> type = read_element_type(text);
  return {type.value, type.text};
}

std::string spelt_runtime_masks(std::string_view text) {
  const auto [src, weights] = split_pair("the pair of masks", text);
  const std::string masks =
      read_count(src.empty() ? "0" : src).text + ':' + read_count(weights.empty() ? "0" : weights).text;
  return masks == "0:0" ? "" : masks;
}

// Its default is nothing, since benchdnn's files have lists such as `,bf16`.
Spelt<std::string_view> read_matmul_fpmath(std::string_view text) {
  Spelt<std::string_view> mode = read_fpmath(text.empty() ? "strict" : text);
  if (mode.text == "strict") mode.text.clear();
  return mode;
}

// Of an option that names a feature which is left out, only the spelling matters.
Spelt<bool> read_left_out(std::string_view text) {
  if (text.find_first_not_of(':') == std::string_view::npos) return {false, ""};
  const std::string spelling = lower_case(text);
  if (spelling.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_:+.") != std::string::npos) {
    refuse_value("the value", text, "names and numbers, with colons or plus signs between them");
  }
  return {true, spelling};
}

}  // namespace

std::vector<MatmulSpec> MatmulSpec::parse(std::string_view descriptor) {
  std::vector<MatmulSpec> specs = SpecOfOperation::parse(descriptor);
  const Dims& src = specs.front().shape->first;
  if (src.size() < 2) reject("src is {}, but must be MxK, after any dimensions of a batch", dims_text(src));
  const std::size_t weights_rank = specs.front().shape->second_rank;
  if (weights_rank != src.size())
    reject("the weights' rank is {}, but must be src's, {}; begin them with 1x to broadcast them", weights_rank,
           src.size());
  return specs;
}

std::vector<Field<MatmulSpec>> MatmulSpec::fields() {
  constexpr Listing when_set{Shown::when_set};
  constexpr Listing fastest{.varies_fastest = true};
  std::vector<std::string_view> types = element_type_names();
  types.insert(types.end(), {"s4", "u4"});
  const Hint runtime_dims{{"runtime_dims_masks", "SRC:WEI", "", "Kept in the repro line. It changes nothing here."},
                          spelt_runtime_masks};
  return TensorFields<MatmulSpec>()
      .add({"dt", "SRC:WEI:DST", "f32:f32:f32",
            "The types; one stands for all three. Only the weights may be s4 or u4.", types},
           &MatmulSpec::types, read_three_types)
      .drawn(draw_matmul_types)
      .tag("stag", "any", "The source's layout; 'any' is abx.", &MatmulSpec::src_tag)
      .drawn(draw_matrix_tag)
      .add({"encoding", "SRC:WEI:DST", "", "A problem with a sparse encoding is skipped."}, &MatmulSpec::is_sparse,
           read_left_out, when_set)
      .add({"grouped", "DIM:COUNT:SIZES", "", "A grouped product is skipped."}, &MatmulSpec::is_grouped, read_left_out,
           when_set)
      .tag("wtag", "any", "The weights' layout. 'any' is N rows of K, which a backend may pack off the clock.",
           &MatmulSpec::weights_tag)
      .drawn(draw_weights_tag)
      .tag("dtag", "any", "The result's layout; 'any' is abx.", &MatmulSpec::dst_tag)
      .drawn(draw_matrix_tag)
      .strides("SRC:WEI:DST")
      .drawn(draw_matmul_strides)
      .hint(runtime_dims)
      .add({"bia-dt", "TYPE", "undef", "The type of the bias, if there is one.", element_type_names()},
           &MatmulSpec::bias_type, read_bias_type, fastest)
      .drawn(draw_bias_type)
      .add({"bia_mask", "MASK", "2", "A bit for each dimension of dst along which the bias varies."},
           &MatmulSpec::bias_mask, read_count, fastest)
      .drawn(draw_bias_mask)
      .moot_if([](const MatmulSpec& spec) { return !spec.bias_type; })
      .add({"dynamic-quant", "N", "0",
            "Unless it is 0, a kernel may quantize a floating source to s8, in blocks of N along K."},
           &MatmulSpec::dynamic_quant, read_count, when_set)
      .drawn(draw_dynamic_quant)
      .attributes()
      .add({"attr-scales", "ARG:POLICY[:TYPE[:GROUPS]]+...", "",
            "Scales of src, wei or dst: src:common:2+wei:per_ocic:f16:32x1."},
           &MatmulSpec::scales, read_scales, when_set)
      .drawn(draw_matmul_scales)
      .revisit("attr-zero-points")
      .drawn(draw_matmul_zero_points)
      .add({"attr-fpmath", "MODE[:BOOL]", "", "A type that a kernel may round its inputs to. The default is strict.",
            fpmath_modes()},
           &MatmulSpec::fpmath, read_matmul_fpmath, when_set)
      .drawn(draw_fpmath)
      .add({"attr-precomputed-reductions", "ARG:POLICY:TYPE:GROUPS", "", "A problem with these is skipped."},
           &MatmulSpec::has_precomputed_reductions, read_left_out, when_set)
      .done();
}

std::string MatmulSpec::draw(Chance& chance) { return draw_matmul_descriptor(chance); }

DriverEntry matmul_entry() {
  return {MatmulSpec::driver,
          "Products of matrices, with batches, a bias, and quantized weights",
          "SRC:WEI[:DST][_n\"name\"], which are MxK and KxN. Dimensions of a batch may come first, each the same in "
          "both or 1 in either.",
          {"--matmul --isa=all --dt=f32,bf16,u8:s8:s32 --bia-dt=f32 4x512:512x300",
           "--matmul --dt=f32:s4:f32 --attr-scales=wei:per_ocic:f16:32x1 --dynamic-quant=32 1x1024:1024x256"},
          FieldDriver<MatmulSpec>::create,
          "%dt%,%stag%,%wtag%,%dtag%"};
}

}  // namespace benchjit::driver
