#include "onnxruntime/operators.hpp"

#include <string_view>

#include "onnxruntime/products.hpp"

namespace onnx {
namespace {

using peer::product;
using peer::require;
using peer::Shape;

bool is_integer(Type type) { return type == Type::s8 || type == Type::u8 || type == Type::s32 || type == Type::s64; }

template <class Element>
Tensor constant_of(Type type, Shape shape, const std::vector<Element>& elements) {
  return {type, std::move(shape), std::nullopt,
          std::string(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element))};
}

Tensor scalar(float value) { return constant_of(Type::f32, {}, std::vector{value}); }

std::string name_among(const std::map<std::string_view, std::string_view>& names, std::string_view algorithm) {
  const auto found = names.find(algorithm);
  require(found != names.end(), "the peer has no ONNX operator for that algorithm");
  return std::string(found->second);
}

class Translation {
 public:
  explicit Translation(const benchjit_problem& problem) : problem_(problem), algorithm_(problem.algorithm) {}

  Operator translate() const {
    require(problem_.direction != BENCHJIT_BACKWARD, "ONNX Runtime has no backward passes");
    require(problem_.post_op_count == 0, "ONNX has no post-ops");
    require(tensor(BENCHJIT_ARG_DST).bytes != 0 && problem_.src->bytes != 0, "the peer takes no empty tensors");
    Operator made = of_driver();
    for (const benchjit_argument& argument : std::span(problem_.arguments, problem_.argument_count)) {
      require(argument.arg == BENCHJIT_ARG_DST ||
                  std::ranges::count(made.inputs, std::optional(argument.arg), &Tensor::arg) != 0,
              "ONNX's operator has no such scales, zero points or statistics");
    }
    return made;
  }

 private:
  const benchjit_tensor& tensor(int arg) const { return *peer::find_tensor(problem_, arg); }
  bool has(int arg) const { return peer::find_tensor(problem_, arg) != nullptr; }

  Tensor bound(int arg) const {
    return {type_of(tensor(arg)), peer::shape_in_order_of(*problem_.src, tensor(arg), "ONNX Runtime"), arg};
  }

  // The argument as a tensor of one dimension.
  Tensor flat(int arg) const {
    Tensor whole = bound(arg);
    whole.shape = {product(whole.shape.begin(), whole.shape.end())};
    return whole;
  }

  Operator of_driver() const {
    if (problem_.driver == BENCHJIT_DRIVER_REORDER) return reorder();
    if (problem_.driver == BENCHJIT_DRIVER_BINARY) return binary();
    if (problem_.driver == BENCHJIT_DRIVER_MATMUL) return product_for(problem_);
    require(problem_.src->type == tensor(BENCHJIT_ARG_DST).type, "ONNX's operator keeps its source's type");
    require(!is_integer(type_of(*problem_.src)), "ONNX computes on integers in their own type");
    switch (problem_.driver) {
      case BENCHJIT_DRIVER_PRELU: return of_two("PRelu", BENCHJIT_ARG_WEIGHTS);
      case BENCHJIT_DRIVER_ELTWISE: return eltwise();
      case BENCHJIT_DRIVER_REDUCTION: return reduction();
      case BENCHJIT_DRIVER_SOFTMAX: return softmax();
      case BENCHJIT_DRIVER_LNORM: return lnorm();
      default: throw std::invalid_argument("the peer doesn't know this driver");
    }
  }

  Operator eltwise() const {
    Operator made{"", {flat(BENCHJIT_ARG_SRC)}, flat(BENCHJIT_ARG_DST)};
    const auto as = [&](const char* name, std::map<std::string, Attribute> attributes = {},
                        const std::vector<Tensor>& more = {}) {
      made.name = name;
      made.attributes = std::move(attributes);
      made.inputs.insert(made.inputs.end(), more.begin(), more.end());
      return made;
    };
    const float alpha = problem_.alpha;
    const float beta = problem_.beta;
    if (algorithm_ == "relu") return alpha == 0 ? as("Relu") : as("LeakyRelu", {{"alpha", alpha}});
    if (algorithm_ == "elu") return as("Elu", {{"alpha", alpha}});
    if (algorithm_ == "gelu_tanh") return as("Gelu", {{"approximate", std::string("tanh")}});
    if (algorithm_ == "hardsigmoid") return as("HardSigmoid", {{"alpha", alpha}, {"beta", beta}});
    if (algorithm_ == "clip" || algorithm_ == "clip_v2") return as("Clip", {}, {scalar(alpha), scalar(beta)});
    if (algorithm_ == "square") return as("Mul", {}, {made.inputs[0]});
    if (algorithm_ == "pow" && alpha == 1) return as("Pow", {}, {scalar(beta)});
    if (algorithm_ == "soft_relu" && alpha == 1) return as("Softplus");
    if (algorithm_ == "hardswish" && alpha == 1.0F / 6 && beta == 0.5F) return as("HardSwish");
    if (algorithm_ == "swish") {
      // What ONNX Runtime fuses x * Sigmoid(alpha * x) into.
      made.domain = "com.microsoft";
      return as("QuickGelu", {{"alpha", alpha}});
    }
    return as(name_among({{"abs", "Abs"},
                          {"exp", "Exp"},
                          {"gelu_erf", "Gelu"},
                          {"log", "Log"},
                          {"logistic", "Sigmoid"},
                          {"mish", "Mish"},
                          {"round", "Round"},
                          {"sqrt", "Sqrt"},
                          {"tanh", "Tanh"}},
                         algorithm_)
                  .c_str());
  }

  Operator of_two(const std::string& name, int second) const {
    require(problem_.src->type == tensor(second).type, "ONNX's operator takes two sources of one type");
    return {name, {bound(BENCHJIT_ARG_SRC), bound(second)}, bound(BENCHJIT_ARG_DST)};
  }

  Operator binary() const {
    const std::map<std::string_view, std::string_view> comparisons{
        {"ge", "GreaterOrEqual"}, {"gt", "Greater"}, {"le", "LessOrEqual"}, {"lt", "Less"}, {"eq", "Equal"}};
    const Type result = type_of(tensor(BENCHJIT_ARG_DST));
    if (comparisons.contains(algorithm_)) {
      require(result == Type::u8 || result == Type::s8, "ONNX's comparisons give bytes");
      Operator made = of_two(name_among(comparisons, algorithm_), BENCHJIT_ARG_SRC1);
      made.output.type = Type::boolean;
      return made;
    }
    require(result == type_of(*problem_.src), "ONNX's operator keeps its source's type");
    require(!is_integer(result) || algorithm_ == "min" || algorithm_ == "max", "ONNX's integer arithmetic wraps");
    return of_two(
        name_among({{"add", "Add"}, {"sub", "Sub"}, {"mul", "Mul"}, {"div", "Div"}, {"min", "Min"}, {"max", "Max"}},
                   algorithm_),
        BENCHJIT_ARG_SRC1);
  }

  Operator reorder() const {
    const Type from = type_of(*problem_.src);
    const Type to = type_of(tensor(BENCHJIT_ARG_DST));
    if (from == to) return transpose();
    const bool has_attributes = problem_.argument_count > 2;
    if (from == Type::f32 && bytes_of(to) == 1 && (has_attributes || is_integer(to)))
      return quantization("QuantizeLinear", BENCHJIT_ARG_DST);
    if (to == Type::f32 && bytes_of(from) == 1 && has_attributes)
      return quantization("DequantizeLinear", BENCHJIT_ARG_SRC);
    require(!is_integer(to), "ONNX's Cast to an integer neither rounds nor saturates");
    return {"Cast", {flat(BENCHJIT_ARG_SRC)}, flat(BENCHJIT_ARG_DST), {{"to", static_cast<std::int64_t>(to)}}};
  }

  Operator transpose() const {
    const benchjit_tensor& dst = tensor(BENCHJIT_ARG_DST);
    std::vector<std::int64_t> permutation;
    for (const std::size_t dim : std::span(dst.order, dst.rank)) {
      permutation.push_back(static_cast<std::int64_t>(peer::place_in_order(*problem_.src, dim)));
    }
    const Tensor output{type_of(dst), peer::shape_in_order_of(dst, dst, "ONNX Runtime"), BENCHJIT_ARG_DST};
    return {"Transpose", {bound(BENCHJIT_ARG_SRC)}, output, {{"perm", permutation}}};
  }

  // `narrow` is the quantized tensor. Its scales and zero points may vary along one dimension at most.
  Operator quantization(const char* name, int narrow) const {
    Operator made{name, {bound(BENCHJIT_ARG_SRC), scalar(1)}, bound(BENCHJIT_ARG_DST)};
    const auto along_one_axis = [&](int arg) {
      Tensor values = flat(arg);
      const Shape whole = bound(arg).shape;
      if (values.shape[0] == 1) return Tensor{values.type, {}, arg};
      const auto axis = std::ranges::find(whole, values.shape[0]);
      require(axis != whole.end(), "ONNX quantizes along one axis");
      const Attribute& agreed = made.attributes.try_emplace("axis", axis - whole.begin()).first->second;
      require(agreed == Attribute(axis - whole.begin()), "ONNX quantizes along one axis");
      return values;
    };
    if (has(BENCHJIT_ARG_SCALES + narrow)) made.inputs[1] = along_one_axis(BENCHJIT_ARG_SCALES + narrow);
    const Type type = type_of(tensor(narrow));
    Tensor points{type, made.inputs[1].shape};
    points.constant.resize(product(points.shape.begin(), points.shape.end()));
    if (has(BENCHJIT_ARG_ZERO_POINTS + narrow)) {
      points = along_one_axis(BENCHJIT_ARG_ZERO_POINTS + narrow);
      require(points.shape == made.inputs[1].shape, "ONNX has a zero point for each scale");
      require(points.type == type || points.shape.empty(), "ONNX's zero points have their tensor's type");
      // A single zero point is little-endian, so its first byte is its value if that fits the tensor's type.
      points.type = type;
    }
    made.inputs.push_back(points);
    return made;
  }

  Operator reduction() const {
    const Tensor src = bound(BENCHJIT_ARG_SRC);
    const Tensor dst = bound(BENCHJIT_ARG_DST);
    std::vector<std::int64_t> axes;
    for (std::size_t dim = 0; dim < src.shape.size(); ++dim) {
      if (src.shape[dim] != dst.shape[dim]) axes.push_back(static_cast<std::int64_t>(dim));
    }
    require(!axes.empty(), "nothing is reduced");
    return {reduction_name(), {src, constant_of(Type::s64, {axes.size()}, axes)}, dst};
  }

  std::string reduction_name() const {
    if (!algorithm_.starts_with("norm")) {
      return name_among({{"max", "ReduceMax"},
                         {"min", "ReduceMin"},
                         {"sum", "ReduceSum"},
                         {"mul", "ReduceProd"},
                         {"mean", "ReduceMean"}},
                        algorithm_);
    }
    require(problem_.eps == 0 && (problem_.p == 1 || problem_.p == 2), "ONNX's norms have a p of 1 or 2, and no eps");
    if (problem_.p == 1) return "ReduceL1";
    return algorithm_.starts_with("norm_lp_power") ? "ReduceSumSquare" : "ReduceL2";
  }

  Operator along_axis(const std::string& name) const {
    const auto axis = static_cast<std::int64_t>(peer::place_in_order(*problem_.src, problem_.axis));
    return {name, {bound(BENCHJIT_ARG_SRC)}, bound(BENCHJIT_ARG_DST), {{"axis", axis}}};
  }

  Operator softmax() const {
    return along_axis(name_among({{"softmax", "Softmax"}, {"logsoftmax", "LogSoftmax"}}, algorithm_));
  }

  Operator lnorm() const {
    require(!has(BENCHJIT_ARG_VARIANCE), "ONNX's norms are for --dir=FWD_I, without given statistics");
    require(peer::place_in_order(*problem_.src, problem_.axis) == problem_.axis,
            "ONNX normalizes the innermost dimension");
    const bool is_rms = (problem_.flags & BENCHJIT_LNORM_RMS) != 0;
    require(has(BENCHJIT_ARG_SCALE) || problem_.src->type == BENCHJIT_F32, "ONNX's norms have a scale");
    require(!is_rms || !has(BENCHJIT_ARG_SHIFT), "ONNX's RMS norm has no shift");
    Operator made = along_axis(is_rms ? "RMSNormalization" : "LayerNormalization");
    made.attributes["epsilon"] = problem_.eps;
    const std::size_t length = made.output.shape.back();
    made.inputs.push_back(has(BENCHJIT_ARG_SCALE) ? flat(BENCHJIT_ARG_SCALE)
                                                  : constant_of(Type::f32, {length}, std::vector(length, 1.0F)));
    if (has(BENCHJIT_ARG_SHIFT)) made.inputs.push_back(flat(BENCHJIT_ARG_SHIFT));
    return made;
  }

  const benchjit_problem& problem_;
  std::string_view algorithm_;
};

// Threads can share only the first dimension, so leading dimensions of 1 are dropped. That is safe because broadcasting
// aligns the last dimensions.
void drop_leading_ones(Operator& made) {
  const auto axis = made.attributes.find("axis");
  std::int64_t* const place = axis == made.attributes.end() ? nullptr : &std::get<std::int64_t>(axis->second);
  while (made.output.shape.size() > 1 && made.output.shape[0] == 1 && (place == nullptr || *place > 0)) {
    for (Tensor& input : made.inputs) {
      if (input.shape.size() == made.output.shape.size()) input.shape.erase(input.shape.begin());
    }
    made.output.shape.erase(made.output.shape.begin());
    if (place != nullptr) --*place;
  }
}

}  // namespace

Operator operator_for(const benchjit_problem& problem) {
  Operator made = Translation(problem).translate();
  const bool counts_dimensions =
      made.name.starts_with("Reduce") || made.attributes.contains("perm") || problem.driver == BENCHJIT_DRIVER_MATMUL;
  if (!counts_dimensions) drop_leading_ones(made);
  return made;
}

bool is_divisible(const Operator& whole) {
  const auto holds = [&](const char* attribute, const auto& is_wanted) {
    const auto found = whole.attributes.find(attribute);
    return found == whole.attributes.end() || is_wanted(found->second);
  };
  return whole.output.shape[0] > 1 && !whole.attributes.contains("transA") &&
         holds("axis", [](const Attribute& axis) { return std::get<std::int64_t>(axis) != 0; }) &&
         holds("perm", [](const Attribute& order) { return std::get<std::vector<std::int64_t>>(order)[0] == 0; });
}

}  // namespace onnx
