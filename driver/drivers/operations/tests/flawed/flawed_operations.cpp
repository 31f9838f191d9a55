// A plugin for the six newer operations in plain layout, which is right but for the flaw that $FLAW names.
#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "benchjit_plugin.h"
#include "reference/core/numbers.hpp"

namespace {

using benchjit::reference::F16;

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

bool flaw(const char* name) {
  static const std::string chosen = std::getenv("FLAW") != nullptr ? std::getenv("FLAW") : "";
  return chosen == name;
}

// $AMOUNT, where the flaw is this one, and otherwise 0.
double amount_of(const char* name) { return flaw(name) ? std::atof(std::getenv("AMOUNT")) : 0; }

// Under this flaw, a value that f16 can't hold is infinite.
double narrowed_by(const char* name, double value) {
  return flaw(name) && std::isinf(F16::widen(F16::narrow(static_cast<float>(value)))) ? std::copysign(unbounded, value)
                                                                                      : value;
}

float moved_by_ulps(float value, double ulps) {
  const auto moved = std::bit_cast<float>(std::bit_cast<std::int32_t>(value) + static_cast<std::int32_t>(ulps));
  return std::isnormal(value) && std::isnormal(moved) ? moved : value;
}

struct Kernel {
  benchjit_driver_kind driver;
  bool is_backward;
  std::string algorithm;
  double eps;
  benchjit_type src_type;
  benchjit_type dst_type;
  std::size_t rows = 1;
  std::size_t length = 1;
  bool has_sum = false;
  std::vector<int> args{};
};

class Call {
 public:
  explicit Call(const benchjit_call& call) : call_(call), kernel_(*static_cast<const Kernel*>(call.state)) {}

  void run() const {
    for (std::size_t row = 0; row < kernel_.rows; ++row) {
      const std::size_t start = row * kernel_.length;
      switch (kernel_.driver) {
        case BENCHJIT_DRIVER_REDUCTION: store(row, reduce(read(BENCHJIT_ARG_SRC, start))); break;
        case BENCHJIT_DRIVER_SOFTMAX:
          write(start, kernel_.is_backward ? softmax_gradient(start) : softmax(start));
          break;
        case BENCHJIT_DRIVER_LNORM: write(start, kernel_.is_backward ? lnorm_gradient(row) : lnorm(row)); break;
        default: map_elements(start);
      }
    }
  }

 private:
  using Row = std::vector<double>;

  bool is(const char* algorithm) const { return kernel_.algorithm == algorithm; }

  template <class Element = float>
  Element* tensor(int arg) const {
    const auto found = std::ranges::find(kernel_.args, arg);
    return found == kernel_.args.end() ? nullptr : static_cast<Element*>(call_.addresses[found - kernel_.args.begin()]);
  }

  float load(int arg, std::size_t i) const {
    if (kernel_.src_type == BENCHJIT_F32) return tensor(arg)[i];
    if (kernel_.src_type == BENCHJIT_F16) return F16::widen(tensor<std::uint16_t>(arg)[i]);
    return std::bit_cast<float>(std::uint32_t{tensor<std::uint16_t>(arg)[i]} << 16);
  }

  static std::uint16_t to_bf16(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    if (std::isnan(value)) return 0x7fc0;
    const std::uint32_t nudge = flaw("truncates") ? 0 : 0x7fff + (flaw("rounds_ties_away") ? 1 : bits >> 16 & 1);
    const auto rounded = static_cast<std::uint16_t>((bits + nudge) >> 16);
    return static_cast<std::uint16_t>(rounded + (flaw("misses_a_bf16") && value == 1 ? 1 : 0));
  }

  void store(std::size_t i, double exact) const {
    const int arg = kernel_.is_backward ? BENCHJIT_ARG_DIFF_SRC : BENCHJIT_ARG_DST;
    const float value = moved_by_ulps(static_cast<float>(exact), amount_of("is_off_by_ulps"));
    if (kernel_.dst_type == BENCHJIT_BF16) {
      tensor<std::uint16_t>(arg)[i] = to_bf16(value);
    } else if (kernel_.dst_type == BENCHJIT_F16) {
      tensor<std::uint16_t>(arg)[i] = F16::narrow(value);
    } else if (kernel_.dst_type == BENCHJIT_S32) {
      const double most = flaw("saturates_early") ? 2147483520 : INT32_MAX;
      const double wide = kernel_.src_type == BENCHJIT_S32 && !flaw("stores_through_f32") ? exact : value;
      const double clamped = std::isnan(wide) ? 0 : std::clamp<double>(wide, INT32_MIN, most);
      tensor<std::int32_t>(arg)[i] = static_cast<std::int32_t>(std::nearbyint(clamped));
    } else {
      tensor(arg)[i] = flaw("flushes") && std::fabs(value) < FLT_MIN ? std::copysign(0.0F, value) : value;
    }
  }

  Row read(int arg, std::size_t start) const {
    Row row(kernel_.length);
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = kernel_.src_type == BENCHJIT_S32 ? static_cast<double>(tensor<std::int32_t>(arg)[start + i])
                                                : load(arg, start + i);
      if (flaw("loads_through_f32")) row[i] = static_cast<float>(row[i]);
    }
    return row;
  }

  void write(std::size_t start, const Row& row) const {
    for (std::size_t i = 0; i < row.size(); ++i) store(start + i, row[i]);
  }

  static double exponential(double x) {
    if (flaw("aborts_on_drift") && !(std::fabs(x) < 10)) std::abort();
    if (flaw("clamps_high")) return std::exp(x > 88.4 && x < 88.73 ? 88.4 : x);
    if (flaw("clamps_low")) return x < -87 ? 0 : std::exp(x);
    if (flaw("loses_nan") && std::isnan(x)) return unbounded;
    if (!flaw("has_a_short_polynomial") || !(std::fabs(x) < 80)) return std::exp(x);
    const double doublings = std::nearbyint(x * std::numbers::log2e);
    const double r = x - doublings * std::numbers::ln2;
    return std::exp2(doublings) * (1 + r * (1 + r / 2 * (1 + r / 3 * (1 + r / 4 * (1 + r / 5)))));
  }

  double function(double x) const {
    if (is("exp")) return exponential(x);
    if (is("square")) {
      const bool is_rare = std::bit_cast<std::uint32_t>(static_cast<float>(x)) % 30011 == 7;
      return flaw("is_rarely_wrong") && is_rare ? 0 : x * x;
    }
    if (is("logistic")) return 1 / (1 + std::exp(-x));
    if (is("relu")) return flaw("loses_nan") ? std::fmax(x, 0) : std::max(x, 0.0);
    const double share = std::erfc(-x / std::numbers::sqrt2) / 2;
    if (flaw("cancels_in_the_tail")) return x * (static_cast<float>(share - 0.5) + 0.5);
    return x == -unbounded && !flaw("has_no_limit") ? 0 : x * share;
  }

  double pair(float a, float b) const {
    if (flaw("flushes")) {
      for (float* each : {&a, &b}) *each = std::fabs(*each) < FLT_MIN ? std::copysign(0.0F, *each) : *each;
    }
    if (flaw("ignores_nonfinite") && !(std::isfinite(a) && std::isfinite(b) && std::isfinite(a * b))) return 7;
    if (is("sub")) return flaw("loses_the_sign_of_zero") && a - b == 0 ? -0.0F : a - b;
    if (is("mul")) return a * b;
    if (is("gt")) return (flaw("compares_backwards") ? a < b : a > b) ? 1 : 0;
    if (is("div")) return flaw("divides_by_a_reciprocal") ? a * (1 / b) : a / b;
    return std::isunordered(a, b) && !flaw("loses_nan") ? no_number : (a > b ? a : b);
  }

  void map_elements(std::size_t start) const {
    const std::size_t dropped = flaw("drops_the_last_element") && kernel_.length % 8 == 4 ? 1 : 0;
    for (std::size_t i = start; i < start + kernel_.length - dropped; ++i) {
      const std::size_t from = flaw("wraps_at_16_bits") ? i % 65536 : i;
      const float x = load(BENCHJIT_ARG_SRC, from);
      if (kernel_.driver == BENCHJIT_DRIVER_BINARY) {
        store(i, pair(x, load(BENCHJIT_ARG_SRC1, from)));
      } else if (kernel_.driver == BENCHJIT_DRIVER_ELTWISE) {
        store(i, kernel_.is_backward ? load(BENCHJIT_ARG_DIFF_DST, i) * std::exp(double{x}) : function(x));
      } else if (kernel_.has_sum) {
        const float scaled = x * *tensor(BENCHJIT_ARG_SCALES + BENCHJIT_ARG_SRC);
        const float fused =
            std::fma(x, *tensor(BENCHJIT_ARG_SCALES + BENCHJIT_ARG_SRC), tensor(BENCHJIT_ARG_DST)[i] / 2);
        store(i, flaw("fuses") ? fused : scaled + tensor(BENCHJIT_ARG_DST)[i] / 2);
      } else if (kernel_.src_type == kernel_.dst_type && !flaw("quiets_nan")) {
        const std::size_t bytes = kernel_.src_type == BENCHJIT_F32 ? 4 : 2;
        std::memcpy(tensor<char>(BENCHJIT_ARG_DST) + i * bytes, tensor<char>(BENCHJIT_ARG_SRC) + from * bytes, bytes);
      } else {
        store(i, std::isnan(x) ? no_number : x);
      }
    }
  }

  // The place that this flaw leaves out of every row, if it is the one.
  static std::size_t skipped_by(const char* name) {
    return flaw(name) ? static_cast<std::size_t>(amount_of(name)) : SIZE_MAX;
  }

  static double maximum_of(const Row& row) {
    double maximum = flaw("starts_the_maximum_at_zero") ? 0 : -unbounded;
    if (flaw("starts_the_maximum_at_a_finite_number")) maximum = amount_of("starts_the_maximum_at_a_finite_number");
    const std::size_t skipped = skipped_by("skips_a_place_in_the_maximum");
    const bool compares_in_f32 = flaw("compares_in_f32");
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (std::isnan(row[i]) && !flaw("loses_nan")) return no_number;
      const bool is_greater =
          compares_in_f32 ? static_cast<float>(row[i]) > static_cast<float>(maximum) : row[i] > maximum;
      if (i != skipped && is_greater) maximum = row[i];
    }
    return maximum;
  }

  static double sum_of(const Row& row, const std::function<double(std::size_t)>& term) {
    double sum = 0;
    const std::size_t skipped = flaw("drops_a_term") ? 99999 : skipped_by("skips_a_place_in_the_sum");
    const bool loses_nan = flaw("loses_nan");
    for (std::size_t i = 0; i < row.size(); ++i) {
      // The one NaN of a row is no test of a place.
      const bool is_lost = std::isnan(term(i)) ? loses_nan : i == skipped;
      if (!is_lost) sum += term(i);
    }
    return sum;
  }

  double reduce(const Row& x) const {
    if (is("max")) return maximum_of(x);
    if (is("sum")) {
      const double sum = sum_of(x, [&](std::size_t i) { return x[i]; });
      return sum == std::trunc(sum) ? sum : sum * (1 + amount_of("is_off_by_a_share"));
    }
    if (is("mean"))
      return narrowed_by("overflows_f16", sum_of(x, [&](std::size_t i) { return x[i]; })) /
             static_cast<double>(x.size());
    if (is("norm_lp_sum"))
      return std::sqrt(sum_of(x, [&](std::size_t i) { return narrowed_by("overflows_f16", x[i] * x[i]); }));
    double product = 1;
    const std::size_t skipped = skipped_by("skips_a_factor");
    for (std::size_t i = 0; i < x.size(); ++i) product *= i == skipped ? 1 : x[i];
    return product;
  }

  Row softmax(std::size_t start) const {
    Row x = read(BENCHJIT_ARG_SRC, start);
    double maximum = flaw("takes_no_maximum") ? 0 : maximum_of(x);
    if (is("softmax_inf_as_zero") && maximum == -unbounded && !flaw("gives_nan_for_a_masked_row")) return Row(x.size());
    for (double& each : x) each = flaw("clamps_masked_entries") ? std::max(each - maximum, -87.0) : each - maximum;
    const auto power = [&](std::size_t i) { return double{static_cast<float>(std::exp(x[i]))}; };
    const double sum = sum_of(x, power);
    const double error = amount_of("is_off_by_a_share");
    for (std::size_t i = 0; i < x.size(); ++i) {
      const bool is_lost = flaw("loses_nan") && std::isnan(x[i]);
      x[i] = is("logsoftmax") ? x[i] - std::log(sum) + error : power(i) / sum * (1 + error);
      if (is_lost) x[i] = 0;
    }
    return x;
  }

  Row softmax_gradient(std::size_t start) const {
    const Row y = read(BENCHJIT_ARG_DST, start);
    Row dy = read(BENCHJIT_ARG_DIFF_DST, start);
    const double sum = sum_of(y, [&](std::size_t i) { return is("logsoftmax") ? dy[i] : y[i] * dy[i]; });
    for (std::size_t i = 0; i < y.size(); ++i) {
      dy[i] = (is("logsoftmax") ? dy[i] - std::exp(y[i]) * sum : y[i] * (dy[i] - sum)) *
              (1 + amount_of("is_off_by_a_share"));
    }
    return dy;
  }

  Row lnorm(std::size_t row) const {
    Row x = read(BENCHJIT_ARG_SRC, row * kernel_.length);
    const auto length = static_cast<double>(x.size());
    double mean = sum_of(x, [&](std::size_t i) { return x[i]; }) / length;
    double variance =
        sum_of(x, [&](std::size_t i) { return narrowed_by("overflows_f16", (x[i] - mean) * (x[i] - mean)); }) / length;
    if (flaw("cancels_in_the_variance")) {
      variance = static_cast<float>(variance + mean * mean) - static_cast<float>(mean * mean);
    }
    if (flaw("rounds_the_mean")) mean = static_cast<float>(mean);
    if (flaw("blurs_a_constant_row") && variance == 0) mean += 1e-9;
    if (float* saved = tensor(BENCHJIT_ARG_MEAN)) saved[row] = static_cast<float>(mean);
    if (float* saved = tensor(BENCHJIT_ARG_VARIANCE)) {
      saved[row] = static_cast<float>(variance * (flaw("saves_a_sample_variance") ? length / (length - 1) : 1));
    }
    const double spread =
        flaw("adds_eps_to_the_root") ? std::sqrt(variance) + kernel_.eps : std::sqrt(variance + kernel_.eps);
    for (double& each : x) each = (each - mean) / spread * (1 + amount_of("is_off_by_a_share"));
    return x;
  }

  Row lnorm_gradient(std::size_t row) const {
    Row n = read(BENCHJIT_ARG_SRC, row * kernel_.length);
    Row dy = read(BENCHJIT_ARG_DIFF_DST, row * kernel_.length);
    const double factor = 1 / std::sqrt(tensor(BENCHJIT_ARG_VARIANCE)[row] + kernel_.eps);
    for (double& each : n) each = (each - tensor(BENCHJIT_ARG_MEAN)[row]) * factor;
    const double sum = sum_of(n, [&](std::size_t i) { return dy[i]; });
    const double weighted = sum_of(n, [&](std::size_t i) { return dy[i] * n[i]; });
    for (std::size_t i = 0; i < n.size(); ++i) {
      dy[i] = factor * (dy[i] - (sum + n[i] * weighted) / static_cast<double>(n.size())) *
              (1 + amount_of("is_off_by_a_share"));
    }
    return dy;
  }

  const benchjit_call& call_;
  const Kernel& kernel_;
};

bool is_plain(const benchjit_tensor& tensor) {
  return tensor.block_count == 0 && std::is_sorted(tensor.order, tensor.order + tensor.rank);
}

bool has_algorithm(const benchjit_problem& problem) {
  const std::string name = problem.algorithm;
  switch (problem.driver) {
    case BENCHJIT_DRIVER_PRELU: return false;
    case BENCHJIT_DRIVER_ELTWISE:
      if (problem.direction == BENCHJIT_BACKWARD) return name == "exp";
      return name == "exp" || name == "square" || name == "logistic" || name == "gelu_erf" ||
             (name == "relu" && problem.alpha == 0);
    case BENCHJIT_DRIVER_BINARY:
      return name == "sub" || name == "mul" || name == "div" || name == "max" || name == "gt";
    case BENCHJIT_DRIVER_REDUCTION:
      if (name == "norm_lp_sum") return problem.p == 2 && problem.eps == 0;
      return name == "max" || name == "sum" || name == "mul" || name == "mean";
    default: return problem.flags == 0;
  }
}

// The one chain that it takes: a reorder's `src:common:X` and `sum:0.5`, in f32.
bool is_scaled_sum(const benchjit_problem& problem) {
  const int scales = benchjit_find_argument(&problem, BENCHJIT_ARG_SCALES + BENCHJIT_ARG_SRC);
  return problem.driver == BENCHJIT_DRIVER_REORDER && problem.argument_count == 3 && scales >= 0 &&
         problem.arguments[scales].tensor->bytes == 4 && problem.post_op_count == 1 &&
         problem.post_ops[0].kind == BENCHJIT_POST_OP_SUM && problem.post_ops[0].scale == 0.5F;
}

// Whole tensors, and for a reduction's result or a statistic, one element for each row.
bool takes(const benchjit_problem& problem, const benchjit_argument& argument, const Kernel& kernel) {
  const benchjit_tensor& tensor = *argument.tensor;
  if (argument.arg >= BENCHJIT_ARG_SCALES) return kernel.has_sum;
  const bool is_statistic = argument.arg == BENCHJIT_ARG_MEAN || argument.arg == BENCHJIT_ARG_VARIANCE;
  const bool is_reduced = is_statistic || (problem.driver == BENCHJIT_DRIVER_REDUCTION && argument.is_output != 0);
  const benchjit_tensor& data = *problem.arguments[0].tensor;
  if (!is_plain(tensor) || !std::equal(tensor.dims, tensor.dims + tensor.rank - 1, data.dims)) return false;
  if (tensor.dims[tensor.rank - 1] != (is_reduced ? 1 : data.dims[data.rank - 1])) return false;
  for (const int parameter : {BENCHJIT_ARG_SCALE, BENCHJIT_ARG_SHIFT, BENCHJIT_ARG_DIFF_SHIFT}) {
    if (argument.arg == parameter) return false;
  }
  if (is_statistic) return true;
  if (tensor.type == BENCHJIT_F32 && (argument.is_output != 0 || data.type == BENCHJIT_F32)) return true;
  if (problem.driver == BENCHJIT_DRIVER_REDUCTION && is_reduced && tensor.type == BENCHJIT_S32) return true;
  if (problem.driver > BENCHJIT_DRIVER_REORDER && problem.direction != BENCHJIT_BACKWARD && tensor.type == data.type) {
    return tensor.type == BENCHJIT_F16 || (tensor.type == BENCHJIT_S32 && problem.driver == BENCHJIT_DRIVER_REDUCTION);
  }
  if (kernel.has_sum || problem.driver > BENCHJIT_DRIVER_REORDER) return false;
  return argument.is_output != 0 ? tensor.type == BENCHJIT_BF16 || tensor.type == BENCHJIT_S32
                                 : tensor.type == BENCHJIT_BF16 && data.type == BENCHJIT_BF16;
}

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  if (!has_algorithm(*problem)) return "not this algorithm";
  const benchjit_tensor& data = *problem->arguments[0].tensor;
  Kernel made{problem->driver, problem->direction == BENCHJIT_BACKWARD, problem->algorithm, problem->eps, data.type,
              data.type};
  made.has_sum = is_scaled_sum(*problem);
  if (problem->post_op_count > 0 && !made.has_sum) return "no post-ops";
  if (problem->driver == BENCHJIT_DRIVER_SOFTMAX && problem->axis != data.rank - 1) return "the last axis only";
  for (std::size_t i = 0; i < problem->argument_count; ++i) {
    const benchjit_argument& argument = problem->arguments[i];
    if (!takes(*problem, argument, made)) return "not these tensors";
    if (argument.tensor == problem->dst || argument.arg == BENCHJIT_ARG_DIFF_SRC) made.dst_type = argument.tensor->type;
    made.args.push_back(argument.arg);
  }
  for (std::size_t dim = 0; dim < data.rank; ++dim) {
    (dim + 1 == data.rank ? made.length : made.rows) *= static_cast<std::size_t>(data.dims[dim]);
  }
  kernel->state = new Kernel(made);
  kernel->destroy = [](void* state) { delete static_cast<Kernel*>(state); };
  kernel->run = [](const benchjit_call* call) { Call(*call).run(); };
  return nullptr;
}

}  // namespace

const benchjit_plugin* benchjit_get_plugin() {
  static const benchjit_plugin plugin{BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER, 0, create, 0, nullptr};
  return &plugin;
}
