// Turns a logged call into the options of its driver.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "driver/base/values.hpp"
#include "driver/drivers/import/logged_call.hpp"

namespace benchjit::driver {
namespace {

constexpr std::array<Choice<std::string_view>, 4> logged_directions{{
    {"forward_training", "FWD_D"},
    {"forward_inference", "FWD_I"},
    {"backward_data", "BWD_D"},
    {"backward", "BWD_DW"},
}};

void add_direction(const LoggedCall& call, BatchLine& line) {
  line.add("dir", parse_named("direction", call.direction, logged_directions).value);
}

void add_strides(std::initializer_list<LoggedTensor> tensors, BatchLine& line) {
  const std::vector<std::string_view> strides = each_of(tensors, &LoggedTensor::strides);
  if (std::ranges::all_of(strides, &std::string_view::empty)) return;
  line.add("strides", fmt::to_string(fmt::join(strides, ":")));
}

void add_src_and_dst(const LoggedTensor& src, const LoggedTensor& dst, BatchLine& line) {
  line.add("sdt", src.type);
  line.add("ddt", dst.type);
  line.add("stag", src.tag);
  line.add("dtag", dst.tag);
  add_strides({src, dst}, line);
}

// In our problems a gradient has its tensor's type and layout, so a call where they differ can't be imported.
void require_alike(const LoggedCall& call, std::initializer_list<std::string_view> gradient,
                   const LoggedTensor& tensor) {
  if (call.find_tensor(gradient).value_or(tensor) != tensor) {
    throw Inexpressible(
        fmt::format("{} calls whose gradients differ from their data in type or layout", call.primitive));
  }
}

void spell_prelu(const LoggedCall& call, BatchLine& line) {
  if (call.dimensions.find(':') == std::string_view::npos) {
    reject("it lacks the weights' dimensions, which oneDNN 2.1 and 2.2 don't log");
  }
  const LoggedTensor src = call.tensor({"data", "src"});
  const LoggedTensor weights = call.tensor({"wei"});
  require_alike(call, {"diff", "diff_src"}, src);
  require_alike(call, {"diff_wei"}, weights);
  if (!src.strides.empty() || !weights.strides.empty()) throw Inexpressible("prelu calls on strided tensors");
  add_direction(call, line);
  line.add("sdt", src.type, weights.type);
  line.add("stag", src.tag, weights.tag);
}

void spell_eltwise(const LoggedCall& call, BatchLine& line) {
  const LoggedTensor data = call.tensor({"data", "src", "dst"});
  require_alike(call, {"diff", "diff_src", "diff_dst"}, data);
  if (call.find_tensor({"dst"}).value_or(data).strides != data.strides) {
    throw Inexpressible("eltwise calls whose source and result have different strides");
  }
  const LoggedFunction function = in_todays_terms(
      {algorithm_option(call.parameter("alg")), call.parameter("alpha"), call.parameter("beta")}, call.version);
  add_direction(call, line);
  line.add("dt", data.type);
  line.add("tag", data.tag);
  add_strides({data}, line);
  line.add("alg", function.algorithm);
  line.add("alpha", function.alpha);
  line.add("beta", function.beta);
}

void spell_binary(const LoggedCall& call, BatchLine& line) {
  const LoggedTensor first = call.tensor({"src"});
  const LoggedTensor second = call.tensor({"src"}, 1);
  const LoggedTensor dst = call.tensor({"dst"});
  line.add("sdt", first.type, second.type);
  line.add("ddt", dst.type);
  line.add("stag", first.tag, second.tag);
  line.add("dtag", dst.tag);
  add_strides({first, second, dst}, line);
  line.add("alg", algorithm_option(call.parameter("alg")));
  // A descriptor leaves out select's condition, which has the first source's dimensions.
  const std::vector<std::string_view> shapes = split(call.dimensions, ':');
  if (shapes.size() == 3 && shapes[2] == shapes[0]) line.descriptor.resize(line.descriptor.rfind(':'));
}

void spell_reorder(const LoggedCall& call, BatchLine& line) {
  if (call.find_parameter("runtime-dim-mask")) throw Inexpressible("reorders whose dimensions aren't logged");
  add_src_and_dst(call.tensor({"src"}), call.tensor({"dst"}), line);
}

void spell_reduction(const LoggedCall& call, BatchLine& line) {
  add_src_and_dst(call.tensor({"src"}), call.tensor({"dst"}), line);
  const std::string algorithm = algorithm_option(call.parameter("alg"));
  line.add("alg", algorithm);
  if (!algorithm.starts_with("norm")) return;
  line.add("p", call.parameter("p"));
  line.add("eps", call.parameter("eps"));
}

// Before oneDNN 3.0 one tensor stands for both, and the logarithm is a primitive of its own.
void spell_softmax(const LoggedCall& call, BatchLine& line) {
  const LoggedTensor src = call.tensor({"src", "data"});
  const LoggedTensor dst = call.find_tensor({"dst"}).value_or(src);
  require_alike(call, {"diff", "diff_dst"}, dst);
  add_direction(call, line);
  add_src_and_dst(src, dst, line);
  const std::string_view algorithm = call.find_parameter("alg").value_or(call.primitive);
  line.add("alg", algorithm == "softmax_accurate_inf_as_zero" ? "SOFTMAX_INF_AS_ZERO" : algorithm);
  line.add("axis", call.parameter("axis"));
}

void spell_lnorm(const LoggedCall& call, BatchLine& line) {
  const LoggedTensor src = call.tensor({"src", "data"});
  const LoggedTensor dst = call.find_tensor({"dst"}).value_or(src);
  const std::optional<LoggedTensor> statistics = call.find_tensor({"stats"});
  require_alike(call, {"diff", "diff_src"}, src);
  require_alike(call, {"diff_dst"}, dst);
  add_direction(call, line);
  line.add("dt", src.type, dst.type);
  line.add("tag", src.tag, dst.tag);
  line.add("stat_tag", statistics ? statistics->tag : "undef");
  add_strides({src, dst, statistics.value_or(LoggedTensor{})}, line);
  if (const std::optional<LoggedTensor> affine = call.find_tensor({"scale", "shift"})) {
    require_alike(call, {"diff_scale", "diff_shift"}, *affine);
    line.add("ss_dt", affine->type);
  }
  // oneDNN 2 could keep the scale and the shift in one tensor.
  line.add("flags", replaced(call.parameter("flags"), "S", "CH"));
}

void spell_matmul(const LoggedCall& call, BatchLine& line) {
  const LoggedTensor src = call.tensor({"src"});
  const LoggedTensor dst = call.tensor({"dst"});
  LoggedTensor weights = call.tensor({"wei"});
  if (weights.is_packed) weights = {weights.type, "any"};
  line.add("dt", fmt::format("{}:{}:{}", src.type, weights.type, dst.type));
  for (const auto& [option, tensor] : {std::pair{"stag", src}, {"wtag", weights}, {"dtag", dst}})
    line.add(option, tensor.tag);
  add_strides({src, weights, dst}, line);
  if (const std::optional<LoggedTensor> bias = call.find_tensor({"bia"})) {
    if (bias->mask.empty()) reject("it gives no mask for its bias");
    line.add("bia-dt", bias->type);
    line.add("bia_mask", bias->mask);
  }
  if (const auto masks = call.find_parameter("runtime_dims_masks")) line.add("runtime_dims_masks", *masks);
}

struct Speller {
  std::string_view name;  // The primitive's.
  std::string_view driver;
  void (*spell)(const LoggedCall&, BatchLine&);
};

constexpr std::array<Speller, 11> spellers{{
    {"prelu", "prelu", spell_prelu},
    {"eltwise", "eltwise", spell_eltwise},
    {"binary", "binary", spell_binary},
    {"reorder", "reorder", spell_reorder},
    {"reduction", "reduction", spell_reduction},
    {"softmax", "softmax", spell_softmax},
    {"softmax_v2", "softmax", spell_softmax},
    {"logsoftmax", "softmax", spell_softmax},
    {"layer_normalization", "lnorm", spell_lnorm},
    {"layer_normalization_v2", "lnorm", spell_lnorm},
    {"matmul", "matmul", spell_matmul},
}};

}  // namespace

bool has_driver(std::string_view primitive) { return find_named(primitive, spellers) != nullptr; }

BatchLine line_for(const LoggedCall& call) {
  if (call.dimensions.find_first_not_of("0123456789x:") != std::string_view::npos) {
    refuse_value("its shape", call.dimensions, "dimensions such as 2x3");
  }
  const Speller& speller = parse_named("primitive", call.primitive, spellers);
  BatchLine line{.driver = speller.driver, .descriptor = std::string(call.dimensions)};
  speller.spell(call, line);
  add_attributes(call, line);
  return line;
}

}  // namespace benchjit::driver
