// --eltwise.
#include "benchjit/eltwise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "driver/base/output.hpp"
#include "driver/drivers/operations/entries.hpp"
#include "driver/drivers/tensor/backends.hpp"
#include "driver/drivers/tensor/filler.hpp"
#include "driver/drivers/tensor/sweep_trial.hpp"
#include "driver/drivers/tensor/trial.hpp"
#include "driver/harness/reference_types.hpp"
#include "driver/harness/symbols.hpp"
#include "reference/ops/elementwise.hpp"

namespace benchjit::driver {
namespace {

using Truth = double (*)(double);

// A function that we don't have is named `custom`, and has no algorithm.
constexpr std::string_view custom = "custom";

std::vector<std::string_view> algorithms_and_custom() {
  std::vector<std::string_view> names = eltwise_algorithm_names();
  std::ranges::copy(function_names(), std::back_inserter(names));
  names.push_back(custom);
  return names;
}

struct ChosenFunction {
  std::optional<EltwiseAlgorithm> algorithm;
  std::optional<EltwiseFunction> named{};  // A name such as silu brings its own alpha and beta.
};

Spelt<ChosenFunction> read_algorithm_or_custom(std::string_view text) {
  if (equal_ignoring_case(text, custom)) return {{}, std::string(custom)};
  const std::optional<EltwiseFunction> named = find_named_function(text);
  const EltwiseAlgorithm algorithm = named ? named->algorithm : read_eltwise_algorithm(text).value;
  return {{algorithm, named}, std::string(name(algorithm))};
}

Spelt<std::string> read_function_name(std::string_view text) {
  if (!FunctionName(text).arguments.empty()) refuse_value("a reference", text, "LIB:SYMBOL, with no argument list");
  return {std::string(text), std::string(text)};
}

template <std::size_t which>
std::string draw_coefficient(Chance& chance) {
  const std::string algorithm = chance.value_of("alg");
  const ChosenFunction chosen = read_algorithm_or_custom(algorithm.empty() ? "relu" : algorithm).value;
  if (!chosen.algorithm || chosen.named) return "";
  Chance theme = chance.theme("coefficients");
  return draw_coefficients(*chosen.algorithm, theme)[which];
}

struct EltwiseSpec : SpecOfOperation<EltwiseSpec> {
  static constexpr std::string_view driver = "eltwise";
  static constexpr std::string_view form = "DIMS";
  static constexpr std::string_view example = "8x3x5";

  ElementType type;
  Tag tag;
  ChosenFunction chosen;
  float alpha = 0;
  float beta = 0;
  std::string reference_function;
  std::optional<Sweep> sweep;

  static std::vector<Field<EltwiseSpec>> fields() {
    constexpr Listing always{Shown::always};
    return TensorFields<EltwiseSpec>()
        .direction()
        .type("dt", "The type of every tensor.", &EltwiseSpec::type)
        .tag("tag", "abx", "Their layout, as any oneDNN tag.", &EltwiseSpec::tag)
        .strides("STRIDES")
        .add({"alg", "ALG", "relu", "The function. Backward, a _dst form reads dst in place of src.",
              algorithms_and_custom()},
             &EltwiseSpec::chosen, read_algorithm_or_custom, always)
        .drawn([](Chance& chance) { return std::string(chance.pick(eltwise_algorithm_names())); })
        .add({"alpha", "X", "0", "The function's first parameter, if it has one."}, &EltwiseSpec::alpha, read_float,
             always)
        .drawn(draw_coefficient<0>)
        .add({"beta", "X", "0", "Its second."}, &EltwiseSpec::beta, read_float, always)
        .drawn(draw_coefficient<1>)
        .add({"reference", "LIB:SYMBOL", "", "The double f(double) that --alg=custom is checked against."},
             &EltwiseSpec::reference_function, read_function_name, {Shown::when_set})
        .minibatch()
        .in_place()
        .attributes()
        .done();
  }

  // A sweep's usual checks and its timing are of a problem that fits the first cache and ends in a partial vector.
  static std::vector<EltwiseSpec> parse(std::string_view descriptor) {
    const std::optional<Sweep> swept = Sweep::parse(descriptor);
    std::vector<EltwiseSpec> specs = SpecOfOperation::parse(swept ? "2063" : descriptor);
    specs[0].sweep = swept;
    return specs;
  }

  std::string descriptor() const { return sweep ? sweep->descriptor() : TensorSpec::descriptor(); }

  // Linear stands in for a custom function, since it takes any data, and any alpha and beta.
  EltwiseFunction function() const {
    return chosen.named.value_or(EltwiseFunction{chosen.algorithm.value_or(EltwiseAlgorithm::linear), alpha, beta});
  }

  void respell(std::vector<OptionValue>& options) const {
    if (!chosen.named) return;
    std::ranges::find(options, "alpha", &OptionValue::option)->value = fmt::to_string(chosen.named->alpha);
    std::ranges::find(options, "beta", &OptionValue::option)->value = fmt::to_string(chosen.named->beta);
  }

  Pieces pieces() const;
  std::unique_ptr<Trial> start(TrialContext& context) const;
  std::unique_ptr<TensorOperation> operation() const;
};

// It is no error, since they may be meant for another algorithm in the same list.
void warn_of_unused_parameters(const EltwiseSpec& spec) {
  const EltwiseFunction used = spec.function();
  const bool is_unused = (spec.alpha != 0 && spec.alpha != used.alpha) || (spec.beta != 0 && spec.beta != used.beta);
  if (!spec.chosen.named || !is_unused) return;
  warn_once("named function", fmt::format("that name for --alg has its own alpha and beta; to set them, write --alg={}",
                                          name(used.algorithm)));
}

class EltwiseOperation final : public TensorOperation {
 public:
  explicit EltwiseOperation(const EltwiseSpec& spec)
      : TensorOperation(spec, {BENCHJIT_DRIVER_ELTWISE, spec.chosen.algorithm ? name(*spec.chosen.algorithm) : custom,
                               spec.function().alpha, spec.function().beta}),
        truth_(spec.reference_function) {
    if (!spec.chosen.algorithm && truth_.empty())
      throw std::invalid_argument("--alg=custom needs --reference=LIB:SYMBOL");
    if (spec.chosen.algorithm && !truth_.empty()) {
      throw std::invalid_argument("--reference is for --alg=custom; --reference= clears it");
    }
    if (!truth_.empty() && is_backward()) skip_invalid("a custom function has no derivative");
    desc_.direction = direction_of(spec.propagation);
    desc_.function = spec.function();
    warn_if_not_silu(desc_.function);
    warn_of_unused_parameters(spec);
    const Layout layout = spec.strided_or(0, spec.dims(), spec.tag.layout(spec.shape->first.size()));
    require_valid(desc_.function);
    if (spec.chosen.algorithm == EltwiseAlgorithm::round && (is_backward() || spec.type.name != "f32")) {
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
    if (spec.sweep && (!desc_.attributes.empty() || spec.minibatch != 0 || spec.strides)) {
      throw std::invalid_argument("a sweep is of the function alone, and takes no attributes, --mb or --strides");
    }
  }

  std::unique_ptr<Kernel> generate(const Options& options, RecentKernels& recent) const override {
    if (!truth_.empty()) throw Declined("benchjit has no kernel of its own for a custom function");
    return jit_kernel(*this, recent.generate<Eltwise>(desc_, options));
  }

  std::unique_ptr<reference::Oracle> oracle() const override {
    const reference::Function function = to_reference(desc_.function);
    if (is_backward()) {
      return reference::gradient_oracle(function, operand(data()), operand(Arg::diff_dst), operand(Arg::diff_src));
    }
    return reference::elementwise_oracle(operand(Arg::src), chain(curve()), operand(Arg::dst),
                                         reference::arithmetic_for(to_reference(desc_.src.type)));
  }

  // The function, or backward its derivative.
  reference::Curve curve() const {
    if (truth_.empty()) {
      const reference::Function function = to_reference(desc_.function);
      return is_backward() ? slope_curve(function) : value_curve(function);
    }
    const auto values = [truth = reinterpret_cast<Truth>(load_symbol(truth_))](
                            const double* x, double* y, std::size_t count) { std::transform(x, x + count, y, truth); };
    return {values, {.ulps = 4, .is_f32 = true}};
  }

  // These functions leave their own results unchanged, so repeated calls in place don't alter the data.
  bool is_steady_in_place() const override {
    using enum reference::FunctionKind;
    const reference::FunctionKind kind = to_reference(desc_.function).kind;
    if (kind == relu) return desc_.function.alpha == 0;
    return kind == clip || kind == clip_v2 || kind == abs || kind == round;
  }

  std::vector<Data> kinds_of_data() const override { return elementwise_kinds(Data::wide); }

  void fill(Filler& filler) const override {
    const bool is_full = is_full_check(filler.pass());
    const bool stays_positive = needs_positive_data() && (!is_full || is_ordinary(filler.pass()));
    const Spread spread = stays_positive ? Spread::positive : filler.data_spread();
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

  std::string truth_;  // Only a name until it is needed, since loading a library runs its code.
  EltwiseDesc desc_;
};

std::unique_ptr<TensorOperation> EltwiseSpec::operation() const { return std::make_unique<EltwiseOperation>(*this); }

Pieces EltwiseSpec::pieces() const {
  // A problem that is skipped has no work.
  if (work() == 0) return {};
  const reference::Type swept = to_reference(type.get());
  const std::size_t count = sweep->pieces(swept);
  // Checking an element takes about as long as moving this many bytes.
  constexpr std::uint64_t work_per_input = 32;
  return {count, work_per_input * SweptInputs(*sweep, swept, 0).size()};
}

std::unique_ptr<Trial> EltwiseSpec::start(TrialContext& context) const {
  if (!context.piece) return SpecOfOperation::start(context);
  SweptInputs inputs(*sweep, to_reference(type.get()), *context.piece);
  EltwiseSpec of_chunk = *this;
  of_chunk.shape = std::make_shared<const Shape>(Shape{{static_cast<std::int64_t>(inputs.chunk())}, {}, {}});
  auto chunk = std::make_unique<EltwiseOperation>(of_chunk);
  reference::Curve curve = chunk->curve();
  return start_sweep_trial(std::move(chunk), std::move(curve), std::move(inputs), context);
}

}  // namespace

DriverEntry eltwise_entry() {
  return {
      EltwiseSpec::driver,
      "Activations and other functions of one element, forward and backward",
      "DIMS[_n\"name\"], of rank 1 to 8, such as 8x3x5; or all, for every input of the type; or all/N, for every Nth.",
      {"--eltwise --isa=all --alg=exp,gelu_erf 8x3x5",
       "--eltwise --dir=FWD_D,BWD_D --dt=bf16 --alg=swish --alpha=1 --tag=aBx16b 2x19x7x7",
       "--eltwise --mode=F --alg=tanh --attr-post-ops=mul:f32:per_oc 64x1024",
       "--eltwise --alg=exp --backend=jit,libm.so.6:expf --signature=scalar all/1000"},
      FieldDriver<EltwiseSpec>::create,
      "%dir%,%dt%,%tag%,%alg%"};
}

}  // namespace benchjit::driver
