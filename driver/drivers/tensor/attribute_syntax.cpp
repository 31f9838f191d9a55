#include "driver/drivers/tensor/attribute_syntax.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>
#include <map>
#include <utility>

namespace benchjit::driver {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 28> eltwise_names{
    "abs",         "clip",      "clip_v2",   "elu",          "exp",      "gelu_erf", "gelu_tanh",
    "hardsigmoid", "hardswish", "linear",    "log",          "logistic", "mish",     "pow",
    "relu",        "round",     "soft_relu", "sqrt",         "square",   "swish",    "tanh",
    "clip_v2_dst", "elu_dst",   "exp_dst",   "logistic_dst", "relu_dst", "sqrt_dst", "tanh_dst"};
constexpr std::array<std::string_view, 13> binary_names{"add", "sub", "mul", "div", "min", "max",   "ge",
                                                        "gt",  "le",  "lt",  "eq",  "ne",  "select"};

constexpr std::array<Choice<EltwiseFunction>, 4> named_functions{{
    {"silu", {EltwiseAlgorithm::swish, 1, 0}},
    {"sigmoid", {EltwiseAlgorithm::logistic, 0, 0}},
    {"softplus", {EltwiseAlgorithm::soft_relu, 1, 0}},
    {"relu6", {EltwiseAlgorithm::clip, 0, 6}},
}};

// oneDNN's logs, which benchdnn also reads, have longer names: `eltwise_relu_use_dst_for_bwd`, `binary_add`.
template <class Algorithm>
std::optional<Algorithm> find_algorithm(std::string_view text, std::string_view prefix,
                                        std::span<const std::string_view> names) {
  std::string plain = replaced(lower_case(text), "_use_dst_for_bwd", "_dst");
  if (plain.starts_with(prefix)) plain.erase(0, prefix.size());
  const auto found = std::ranges::find(names, plain == "srelu" ? "soft_relu" : plain);
  if (found == names.end()) return std::nullopt;
  return static_cast<Algorithm>(found - names.begin());
}

std::optional<EltwiseAlgorithm> find_eltwise(std::string_view text) {
  if (equal_ignoring_case(text, "gelu")) {
    throw std::invalid_argument("which gelu is meant? gelu_erf is the exact one, and gelu_tanh its approximation");
  }
  return find_algorithm<EltwiseAlgorithm>(text, "eltwise_", eltwise_names);
}

std::optional<BinaryAlgorithm> find_binary(std::string_view text) {
  return find_algorithm<BinaryAlgorithm>(text, "binary_", binary_names);
}

// The parts of one entry, taken in order.
class Parts {
 public:
  Parts(std::string_view text, char separator, std::string_view form)
      : text_(text), form_(form), parts_(split(text, separator)) {}

  bool empty() const { return next_ == parts_.size(); }

  std::string_view take() {
    if (empty()) refuse();
    return parts_[next_++];
  }

  std::string_view take_or(std::string_view missing) { return empty() ? missing : take(); }

  void finish() const {
    if (!empty()) refuse();
  }

 private:
  [[noreturn]] void refuse() const { refuse_value("an entry", text_, form_); }

  std::string_view text_;
  std::string_view form_;
  std::vector<std::string_view> parts_;
  std::size_t next_ = 0;
};

// Joins an entry's parts, without those at the end that have their defaults.
std::string spelt_entry(std::vector<std::string> parts, const std::vector<std::string_view>& defaults,
                        std::string_view separator = ":") {
  const std::size_t required = parts.size() - defaults.size();
  while (parts.size() > required && parts.back() == defaults[parts.size() - 1 - required]) parts.pop_back();
  return fmt::to_string(fmt::join(parts, separator));
}

// Entries are joined by plus signs, which may also stand in a number's exponent.
std::vector<std::string_view> split_entries(std::string_view text) {
  std::vector<std::string_view> entries;
  for (const std::string_view part : split(text, '+')) {
    const bool continues_number = !entries.empty() && !part.empty() && part[0] >= '0' && part[0] <= '9';
    if (continues_number) {
      entries.back() = {entries.back().data(), entries.back().size() + 1 + part.size()};
    } else {
      entries.push_back(part);
    }
  }
  return entries;
}

constexpr std::uint32_t every_dimension = 0xfff;

constexpr std::array<Choice<std::uint32_t>, 12> mask_names{{
    {"common", 0},
    {"host_scalar", 0},
    {"per_oc", 2},
    {"per_ocic", 3},
    {"per_dim_0", 1},
    {"per_dim_1", 2},
    {"per_dim_01", 3},
    {"per_dim_2", 4},
    {"per_dim_3", 8},
    {"per_tensor", every_dimension},
    {"mx", every_dimension},
    {"dynamic_fp", every_dimension},
}};

Spelt<std::uint32_t> read_mask(std::string_view text) {
  if (!text.empty() && text[0] >= '0' && text[0] <= '9') {
    const auto mask = parse_integer<std::uint32_t>("a mask", text, 0, every_dimension);
    return {mask, std::to_string(mask)};
  }
  const auto& [policy, mask] = parse_named("policy", text, mask_names);
  return {mask, std::string(policy)};
}

Spelt<std::int32_t> read_zero_point(std::string_view text) {
  using Limits = std::numeric_limits<std::int32_t>;
  const double real = parse_real("a zero point", text, Limits::min(), Limits::max());
  const auto value = static_cast<std::int32_t>(real);
  if (value != real) refuse_value("a zero point", text, "a whole number");
  return {value, std::to_string(value)};
}

constexpr auto quantized_names = std::to_array<Choice<Arg>>(
    {{"src", Arg::src}, {"src0", Arg::src}, {"src1", Arg::src1}, {"dst", Arg::dst}, {"wei", Arg::weights}});

Spelt<WrittenQuantization> read_quantization(std::string_view text, std::string_view usual_type) {
  Parts parts(text, ':', "ARG:common[:VALUE[:TYPE]] or ARG:POLICY[:TYPE], as in src:common:2 or dst:per_dim_1");
  const Arg tensor = parse_named("argument", parts.take(), quantized_names).value;
  const Spelt<std::uint32_t> mask = read_mask(parts.take());
  std::vector<std::string> spelling{std::string(name_in(quantized_names, tensor)), mask.text};
  std::optional<double> common;
  if (mask.value == 0) {
    const bool is_scale = usual_type == "f32";
    std::string_view value = parts.take_or(is_scale ? "1" : "0");
    // A star once marked a value as given at run time.
    if (value.ends_with('*')) value.remove_suffix(1);
    spelling.push_back(is_scale ? read_float(value).text : read_zero_point(value).text);
    common = is_scale ? double{read_float(value).value} : read_zero_point(value).value;
  }
  const Spelt<ElementType> type = read_element_type(parts.take_or(usual_type));
  const Dims groups = parts.empty() ? Dims() : parse_dims(parts.take(), "a group");
  parts.finish();
  spelling.insert(spelling.end(), {type.text, dims_text(groups)});
  return {{tensor, {type.value, mask.value, {}, {}, mask.text}, common, groups},
          spelt_entry(spelling, {usual_type, ""})};
}

// Entries as one list.
template <class T>
Spelt<std::shared_ptr<const std::vector<T>>> joined(const std::vector<Spelt<T>>& entries) {
  return {std::make_shared<const std::vector<T>>(each_of(entries, &Spelt<T>::value)),
          fmt::to_string(fmt::join(each_of(entries, &Spelt<T>::text), "+"))};
}

// A later entry for a tensor replaces an earlier one.
Spelt<Quantizations> read_quantizations(std::string_view text, std::string_view usual_type) {
  if (text.empty()) return {nullptr, ""};
  std::map<Arg, Spelt<WrittenQuantization>> by_tensor;
  for (const std::string_view part : split_entries(text)) {
    const Spelt<WrittenQuantization> entry = read_quantization(part, usual_type);
    by_tensor.insert_or_assign(entry.value.tensor, entry);
  }
  return joined(each_of(by_tensor, [](const auto& pair) { return pair.second; }));
}

Spelt<WrittenPostOp> read_sum(std::string_view text) {
  Parts parts(text, ':', "sum[:SCALE[:ZERO_POINT[:TYPE]]]");
  parts.take();
  const Spelt<float> scale = read_float(parts.take_or("1"));
  const Spelt<std::int32_t> zero_point = read_zero_point(parts.take_or("0"));
  WrittenSum sum{scale.value, zero_point.value};
  if (!parts.empty()) sum.type = read_element_type(parts.take()).value;
  parts.finish();
  const std::string type(sum.type ? sum.type->name : "");
  return {sum, spelt_entry({"sum", scale.text, zero_point.text, type}, {"1", "0", ""})};
}

// oneDNN 3 dropped the scale, but its own batch files still give it, on many lines.
void warn_of_ignored_scale(std::string_view post_op) {
  warn_once("ignored scale",
            fmt::format("{}: an eltwise post-op's fourth field is ignored, as in benchdnn; to scale, add +linear:SCALE",
                        excerpt(post_op)));
}

Spelt<WrittenPostOp> spelt_post_op(const EltwiseFunction& function) {
  warn_if_not_silu(function);
  return {function, spelt_entry({std::string(name(function.algorithm)), fmt::to_string(function.alpha),
                                 fmt::to_string(function.beta)},
                                {"0", "0"})};
}

Spelt<WrittenPostOp> read_eltwise_post_op(EltwiseAlgorithm algorithm, std::string_view text) {
  Parts parts(text, ':', "ALGORITHM[:ALPHA[:BETA]]");
  parts.take();
  const Spelt<float> alpha = read_float(parts.take_or("0"));
  const Spelt<float> beta = read_float(parts.take_or("0"));
  const float scale = read_float(parts.take_or("1")).value;
  parts.finish();
  if (scale != 1) warn_of_ignored_scale(text);
  return spelt_post_op({algorithm, alpha.value, beta.value});
}

// [MASK[:TAG[:STRIDES]]], which are the last of the parts. Its spelling follows those that were `read` before.
Spelt<MaskedTensor> read_masked_tensor(Parts& parts, ElementType type, std::uint32_t usual_mask,
                                       std::vector<std::string> read, std::string_view separator) {
  const Spelt<std::uint32_t> mask = parts.empty() ? Spelt<std::uint32_t>{usual_mask, ""} : read_mask(parts.take());
  const Spelt<Tag> tag = read_tag(parts.take_or("any"));
  const Dims strides = parts.empty() ? Dims() : parse_dims(parts.take(), "a stride");
  parts.finish();
  read.insert(read.end(), {mask.text, tag.text, dims_text(strides)});
  return {{type, mask.value, tag.value, strides, mask.text}, spelt_entry(read, {"", "any", ""}, separator)};
}

Spelt<WrittenPostOp> read_binary_post_op(BinaryAlgorithm algorithm, std::string_view text) {
  Parts parts(text, ':', "ALGORITHM:TYPE[:POLICY[:TAG[:STRIDES]]], as in add:f32:per_oc");
  parts.take();
  const Spelt<ElementType> type = read_element_type(parts.take());
  const auto src1 = read_masked_tensor(parts, type.value, 0, {std::string(name(algorithm)), type.text}, ":");
  return {WrittenBinary{algorithm, src1.value, {}}, src1.text};
}

Spelt<WrittenPostOp> read_select(std::string_view text) {
  constexpr std::string_view form = "select:TYPE[.POLICY[.TAG]][:POLICY[.TAG]]";
  Parts tensors(text, ':', form);
  tensors.take();
  Parts first(tensors.take(), '.', form);
  const Spelt<ElementType> type = read_element_type(first.take());
  const auto src1 = read_masked_tensor(first, type.value, 0, {type.text}, ".");
  Spelt<MaskedTensor> condition{{read_element_type("s8").value, every_dimension}, ""};
  if (!tensors.empty()) {
    Parts second(tensors.take(), '.', form);
    condition = read_masked_tensor(second, condition.value.type, every_dimension, {}, ".");
  }
  tensors.finish();
  return {WrittenBinary{BinaryAlgorithm::select, src1.value, condition.value},
          spelt_entry({"select", src1.text, condition.text}, {""})};
}

Spelt<WrittenPostOp> read_prelu_post_op(std::string_view text) {
  Parts parts(text, ':', "prelu[:POLICY]");
  parts.take();
  const Spelt<std::uint32_t> mask = read_mask(parts.take_or("common"));
  parts.finish();
  const MaskedTensor weights{read_element_type("f32").value, mask.value, Tag("axb"), {}, mask.text};
  return {WrittenPrelu{weights}, mask.value == 0 ? "prelu" : "prelu:" + mask.text};
}

Spelt<WrittenPostOp> read_convolution_post_op(std::string_view text) {
  const std::string spelling = lower_case(text);
  if (spelling.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_:") != std::string::npos) {
    refuse_value("an entry", text, "dw:KkSsPp[:TYPE]");
  }
  return {WrittenConvolution{}, spelling};
}

Spelt<WrittenPostOp> read_post_op(std::string_view text) {
  const std::string_view kind = text.substr(0, text.find(':'));
  if (equal_ignoring_case(kind, "sum")) return read_sum(text);
  if (equal_ignoring_case(kind, "prelu")) return read_prelu_post_op(text);
  if (equal_ignoring_case(kind, "dw")) return read_convolution_post_op(text);
  if (const auto function = find_named_function(kind)) {
    if (kind != text)
      refuse_value("an entry", text, fmt::format("{} alone, since it has no parameters", lower_case(kind)));
    return spelt_post_op(*function);
  }
  if (const auto algorithm = find_eltwise(kind)) return read_eltwise_post_op(*algorithm, text);
  if (const auto algorithm = find_binary(kind)) {
    return algorithm == BinaryAlgorithm::select ? read_select(text) : read_binary_post_op(*algorithm, text);
  }
  std::vector<std::string_view> names{"sum", "prelu"};
  names.insert(names.end(), eltwise_names.begin(), eltwise_names.end());
  names.insert(names.end(), binary_names.begin(), binary_names.end());
  refuse_name("post-op", kind, names);
}

std::string spelt_choice(std::string_view what, std::string_view text, const std::vector<std::string_view>& names) {
  if (!contains(names, lower_case(text))) refuse_name(what, text, names);
  return lower_case(text);
}

std::vector<std::string_view> scratchpad_modes() { return {"library", "user"}; }
std::vector<std::string_view> accumulation_modes() { return {"strict", "relaxed", "any", "f32", "s32", "f16"}; }

}  // namespace

std::string_view name(EltwiseAlgorithm algorithm) { return eltwise_names[static_cast<std::size_t>(algorithm)]; }
std::string_view name(BinaryAlgorithm algorithm) { return binary_names[static_cast<std::size_t>(algorithm)]; }
std::vector<std::string_view> eltwise_algorithm_names() { return {eltwise_names.begin(), eltwise_names.end()}; }
std::vector<std::string_view> binary_algorithm_names() { return {binary_names.begin(), binary_names.end()}; }

std::optional<EltwiseFunction> find_named_function(std::string_view text) {
  const auto* row = find_named(text, named_functions);
  return row != nullptr ? std::optional(row->value) : std::nullopt;
}

std::vector<std::string_view> function_names() { return names_of(named_functions); }

void warn_if_not_silu(const EltwiseFunction& function) {
  if (function.algorithm != EltwiseAlgorithm::swish || function.alpha != 0) return;
  warn_once(
      "swish",
      "swish with an alpha of 0, which is the default, is x / 2 and isn't SiLU; for that, write silu or give it an "
      "alpha of 1");
}

Spelt<EltwiseAlgorithm> read_eltwise_algorithm(std::string_view text) {
  if (const auto algorithm = find_eltwise(text)) return {*algorithm, std::string(name(*algorithm))};
  std::vector<std::string_view> names = eltwise_algorithm_names();
  std::ranges::copy(function_names(), std::back_inserter(names));
  refuse_name("algorithm", text, names);
}

Spelt<BinaryAlgorithm> read_binary_algorithm(std::string_view text) {
  if (const auto algorithm = find_binary(text)) return {*algorithm, std::string(name(*algorithm))};
  refuse_name("algorithm", text, binary_names);
}

Spelt<Quantizations> read_scales(std::string_view text) { return read_quantizations(text, "f32"); }
Spelt<Quantizations> read_zero_points(std::string_view text) { return read_quantizations(text, "s32"); }

Spelt<PostOps> read_post_ops(std::string_view text) {
  if (text.empty()) return {nullptr, ""};
  const std::vector<std::string_view> parts = split_entries(text);
  if (parts.size() > max_post_ops) reject("there are {} post-ops, but the limit is {}", parts.size(), max_post_ops);
  return joined(each_of(parts, read_post_op));
}

std::vector<std::string_view> fpmath_modes() { return {"strict", "bf16", "f16", "tf32", "any"}; }

Spelt<std::string_view> read_fpmath(std::string_view text) {
  Parts parts(text, ':', "MODE[:APPLY_TO_INT]");
  const std::vector<std::string_view> modes = fpmath_modes();
  const std::string mode = spelt_choice("mode", parts.take(), modes);
  const Spelt<bool> integers = read_truth(parts.take_or("false"));
  parts.finish();
  return {*std::ranges::find(modes, mode), spelt_entry({mode, integers.text}, {"false"})};
}

Spelt<bool> read_dropout(std::string_view text) {
  if (text.empty()) return {false, ""};
  Parts parts(text, ':', "PROBABILITY[:SEED[:TAG[:OFFSET[:HOST_SCALARS]]]]");
  const auto probability = static_cast<float>(parse_real("the probability", parts.take(), 0, 1));
  const std::string seed = read_count(parts.take_or("0")).text;
  const std::string tag = read_tag(parts.take_or("any")).text;
  const std::string offset = read_count(parts.take_or("0")).text;
  const std::string host_scalars = parse_bool(parts.take_or("0")) ? "1" : "0";
  parts.finish();
  if (probability == 0) return {false, ""};
  return {true, spelt_entry({fmt::to_string(probability), seed, tag, offset, host_scalars}, {"0", "any", "0", "0"})};
}

Spelt<bool> read_stochastic_rounding(std::string_view text) {
  if (text.empty()) return {false, ""};
  std::vector<std::string> entries;
  for (const std::string_view entry : split(text, '+')) {
    Parts parts(entry, ':', "ARG:MODE[:SEED], as in dst:stochastic");
    const std::string tensor = spelt_choice("argument", parts.take(), {"dst", "diff_src", "diff_weights", "diff_wei"});
    const std::string mode = spelt_choice("mode", parts.take(), {"environment", "stochastic"});
    const std::string seed = parts.empty() ? "" : read_count(parts.take()).text;
    parts.finish();
    if (mode == "stochastic") entries.push_back(spelt_entry({tensor, mode, seed}, {""}));
  }
  return {!entries.empty(), fmt::to_string(fmt::join(entries, "+"))};
}

Spelt<bool> read_compensation(std::string_view text) {
  if (text.empty() || equal_ignoring_case(text, "none")) return {false, ""};
  std::vector<std::string> entries;
  for (const std::string_view entry : split(text, '+')) {
    Parts parts(entry, ':', "FLAG:MASK, as in s8s8_comp:1");
    const std::string flag = spelt_choice("flag", parts.take(), {"s8s8_comp", "zp_comp"});
    entries.push_back(flag + ':' + read_count(parts.take()).text);
    parts.finish();
  }
  return {true, fmt::to_string(fmt::join(entries, "+"))};
}

std::array<Hint, 4> attribute_hints() {
  constexpr std::string_view help = "Kept in the repro line. It changes nothing here.";
  return {
      Hint{{"attr-scratchpad", "MODE", "library", help, scratchpad_modes()},
           [](std::string_view text) { return spelt_choice("mode", text, scratchpad_modes()); }},
      Hint{{"attr-fpmath", "MODE[:BOOL]", "strict", help, fpmath_modes()},
           [](std::string_view text) { return read_fpmath(text).text; }},
      Hint{{"attr-acc-mode", "MODE", "strict", help, accumulation_modes()},
           [](std::string_view text) { return spelt_choice("mode", text, accumulation_modes()); }},
      Hint{{"attr-deterministic", "BOOL", "false", help, names_of(booleans), {}, "true"},
           [](std::string_view text) { return read_truth(text).text; }},
  };
}

}  // namespace benchjit::driver
