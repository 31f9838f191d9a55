// --eltwise.
#include "benchjit/eltwise.hpp"

#include <cmath>

#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/filler.hpp"
#include "driver/drivers/tensor/trial.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/ops/elementwise.hpp"

namespace benchjit::driver {
namespace {

struct EltwiseSpec : SpecOfOperation<EltwiseSpec> {
  static constexpr std::string_view driver = "eltwise";
  static constexpr std::string_view form = "DIMS";
  static constexpr std::string_view example = "8x3x5";

  ElementType type;
  Tag tag;
  EltwiseAlgorithm algorithm{};
  float alpha = 0;
  float beta = 0;

  static std::vector<Field<EltwiseSpec>> fields() {
    constexpr Listing always{Shown::always};
    return TensorFields<EltwiseSpec>()
        .direction(data_propagation_names)
        .type("dt", "The type of every tensor.", &EltwiseSpec::type)
        .tag("tag", "abx", "Their layout, as any oneDNN tag.", &EltwiseSpec::tag)
        .add({"alg", "ALG", "relu", "The function. Backward, a _dst form reads dst in place of src.",
              eltwise_algorithm_names()},
             &EltwiseSpec::algorithm, read_eltwise_algorithm, always)
        .add({"alpha", "X", "0", "The function's first parameter, if it has one."}, &EltwiseSpec::alpha, read_float,
             always)
        .add({"beta", "X", "0", "Its second."}, &EltwiseSpec::beta, read_float, always)
        .minibatch()
        .in_place()
        .attributes()
        .done();
  }

  std::unique_ptr<TensorOperation> operation() const;
};

class EltwiseOperation final : public TensorOperation {
 public:
  explicit EltwiseOperation(const EltwiseSpec& spec)
      : TensorOperation(spec, {BENCHJIT_DRIVER_ELTWISE, name(spec.algorithm), spec.alpha, spec.beta}) {
    desc_.direction = direction_of(spec.propagation);
    desc_.function = {spec.algorithm, spec.alpha, spec.beta};
    const Layout layout = spec.tag.layout(spec.shape->first.size());
    require_valid(desc_.function);
    if (spec.algorithm == EltwiseAlgorithm::round && (is_backward() || spec.type.name != "f32")) {
      skip_invalid("round is for f32, forward");
    }
    if (is_backward() && in_place() && data() == Arg::src) skip_invalid("backward in place takes a _dst algorithm");
    desc_.src = {spec.dims(), spec.type.get(), layout};

    add_input(data(), desc_.src);
    if (is_backward()) {
      add_input(Arg::diff_dst, desc_.src);
      add_result(spec, Arg::diff_src, desc_.src, Arg::diff_dst);
    } else {
      add_result(spec, Arg::dst, desc_.src, Arg::src);
    }
    desc_.attributes = attributes();
  }

  std::unique_ptr<Kernel> generate(const Options& options) const override {
    return jit_kernel(*this, Eltwise(desc_, options));
  }

  std::unique_ptr<reference::Oracle> oracle() const override {
    const reference::Function function = to_reference(desc_.function);
    if (is_backward()) {
      return reference::gradient_oracle(function, operand(data()), operand(Arg::diff_dst), operand(Arg::diff_src));
    }
    return reference::elementwise_oracle(operand(Arg::src), chain(function), operand(Arg::dst),
                                         reference::arithmetic_for(to_reference(desc_.src.type)));
  }

  // These change nothing the second time.
  bool is_steady_in_place() const override {
    using enum reference::FunctionKind;
    const reference::FunctionKind kind = to_reference(desc_.function).kind;
    if (kind == relu) return desc_.function.alpha == 0;
    return kind == clip || kind == clip_v2 || kind == abs || kind == round;
  }

  void fill(Filler& filler) const override {
    const bool is_full = is_full_check(filler.pass());
    const Spread spread = is_full || !needs_positive_data() ? filler.data_spread(Spread::wide) : Spread::positive;
    if (!filler.draw_each_value_or(data(), spread) && is_full) filler.plant(data(), corners());
    if (is_backward()) filler.draw(Arg::diff_dst, spread == Spread::wild ? spread : Spread::factors);
  }

 private:
  Arg data() const { return is_backward() && reads_dst_backward(desc_.function.algorithm) ? Arg::dst : Arg::src; }

  bool needs_positive_data() const {
    using enum reference::FunctionKind;
    const reference::FunctionKind kind = to_reference(desc_.function).kind;
    return kind == log || kind == sqrt || kind == pow;
  }

  // Where alpha and beta put the function's bends and jumps.
  std::array<double, 6> corners() const {
    const float alpha = desc_.function.alpha;
    const float beta = desc_.function.beta;
    const float slope = alpha == 0 ? 1 : alpha;
    return {alpha,
            beta,
            std::nextafter(alpha, INFINITY),
            std::nextafter(beta, -INFINITY),
            -beta / slope,
            (1 - beta) / slope};
  }

  EltwiseDesc desc_;
};

std::unique_ptr<TensorOperation> EltwiseSpec::operation() const { return std::make_unique<EltwiseOperation>(*this); }

}  // namespace

DriverEntry eltwise_entry() {
  return {EltwiseSpec::driver,
          "Activations and other functions of one element, forward and backward",
          "DIMS[_n\"name\"], of rank 1 to 8, such as 8x3x5.",
          {"--eltwise --isa=all --alg=exp,gelu_erf 8x3x5",
           "--eltwise --dir=FWD_D,BWD_D --dt=bf16 --alg=swish --alpha=1 --tag=aBx16b 2x19x7x7",
           "--eltwise --mode=F --alg=tanh --attr-post-ops=mul:f32:per_oc 64x1024"},
          FieldDriver<EltwiseSpec>::create,
          "%dir%,%dt%,%tag%,%alg%,%alpha%,%beta%"};
}

}  // namespace benchjit::driver
