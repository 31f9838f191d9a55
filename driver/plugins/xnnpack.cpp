// XNNPACK as a peer, for the forward operations that it has, without attributes.
#include <xnnpack.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "peer_support.hpp"

namespace {

constexpr float unbounded = std::numeric_limits<float>::infinity();

using peer::product;
using peer::require;
using peer::Shape;

// A problem as rows that threads can share, with the functions that create and set up an operator for some of the rows.
struct Work {
  const char* impl;
  std::size_t rows;
  std::function<xnn_status(const void* weights, std::size_t rows, xnn_operator_t*)> create;
  std::function<xnn_status(xnn_operator_t, const benchjit_call&, std::size_t first_row, std::size_t rows)> set_up;
};

class Problem {
 public:
  explicit Problem(const benchjit_problem& problem) : problem_(problem), algorithm_(problem.algorithm) {}

  Work work() const {
    require(problem_.direction != BENCHJIT_BACKWARD, "XNNPACK has no backward passes");
    const bool has_two = problem_.driver == BENCHJIT_DRIVER_PRELU || problem_.driver == BENCHJIT_DRIVER_BINARY;
    require(problem_.post_op_count == 0 && problem_.argument_count == (has_two ? 3 : 2),
            "XNNPACK has no lnorm, select, scales or post-ops");
    require(dst().bytes != 0, "XNNPACK takes no empty tensors");
    switch (problem_.driver) {
      case BENCHJIT_DRIVER_PRELU: return prelu();
      case BENCHJIT_DRIVER_ELTWISE: return eltwise();
      case BENCHJIT_DRIVER_BINARY: return binary();
      case BENCHJIT_DRIVER_REORDER: return reorder();
      case BENCHJIT_DRIVER_REDUCTION: return mean();
      case BENCHJIT_DRIVER_SOFTMAX: return softmax();
      default: throw std::invalid_argument("XNNPACK has no lnorm, select, scales or post-ops");
    }
  }

 private:
  const benchjit_tensor& tensor(int arg) const { return *peer::find_tensor(problem_, arg); }
  const benchjit_tensor& src() const { return *problem_.src; }
  const benchjit_tensor& dst() const { return tensor(BENCHJIT_ARG_DST); }

  bool all_are(benchjit_type type) const {
    return std::all_of(problem_.arguments, problem_.arguments + problem_.argument_count,
                       [&](const benchjit_argument& argument) { return argument.tensor->type == type; });
  }

  Shape shape_of(const benchjit_tensor& own) const { return peer::shape_in_order_of(src(), own, "XNNPACK"); }

  std::size_t elements() const {
    const Shape shape = shape_of(dst());
    return product(shape.begin(), shape.end());
  }

  // An operator of the `nc` kind: `channels` elements in each row of both tensors.
  template <class Input, class Output, class Create, class... Parameters>
  Work of_rows(const char* impl, std::size_t channels, Create create,
               xnn_status (*set_up)(xnn_operator_t, std::size_t, const Input*, Output*, pthreadpool_t),
               Parameters... parameters) const {
    const std::size_t rows = elements() / channels;
    return {impl, rows,
            [=]([[maybe_unused]] const void* weights, std::size_t /*rows*/, xnn_operator_t* made) {
              return create(channels, channels, channels, given(parameters, weights)..., 0, made);
            },
            [set_up, src_row = src().bytes / rows, dst_row = dst().bytes / rows](
                xnn_operator_t op, const benchjit_call& call, std::size_t first, std::size_t count) {
              return set_up(op, count, past<const Input>(call.src, first * src_row),
                            past<Output>(call.dst, first * dst_row), nullptr);
            }};
  }

  // Stands for the weights among an operator's parameters.
  template <class Element>
  struct Weights {};

  static float given(float parameter, const void* /*weights*/) { return parameter; }
  template <class Element>
  static const Element* given(Weights<Element> /*parameter*/, const void* weights) {
    return static_cast<const Element*>(weights);
  }

  template <class Element>
  static Element* past(const void* start, std::size_t bytes) {
    return static_cast<Element*>(static_cast<void*>(static_cast<std::byte*>(const_cast<void*>(start)) + bytes));
  }

  Work prelu() const {
    const Shape shape = shape_of(src());
    const Shape slopes = shape_of(*problem_.weights);
    const auto first_varying = std::ranges::find_if(slopes, [](std::size_t size) { return size != 1; });
    const std::size_t channels = product(first_varying, slopes.end());
    require(std::equal(first_varying, slopes.end(), shape.begin() + (first_varying - slopes.begin())),
            "XNNPACK takes only slopes that vary along the innermost dimensions");
    // XNNPACK needs a slope for each channel. To share one, we would have to repeat it and choose a row width.
    require(channels != 1 || elements() == 1, "XNNPACK has no shared slope");
    if (all_are(BENCHJIT_F16))
      return of_rows("prelu_nc_f16", channels, xnn_create_prelu_nc_f16, xnn_setup_prelu_nc_f16, Weights<void>{});
    require(all_are(BENCHJIT_F32), "XNNPACK takes f32:f32 and f16:f16 only");
    return of_rows("prelu_nc_f32", channels, xnn_create_prelu_nc_f32, xnn_setup_prelu_nc_f32, Weights<float>{});
  }

// OPERATOR gives an operator's name and its two functions. ELEMENTS also gives a row width of 1, for of_rows.
#define OPERATOR(name) #name, xnn_create_##name, xnn_setup_##name
#define ELEMENTS(name) #name, 1, xnn_create_##name, xnn_setup_##name

  Work eltwise() const {
    const float alpha = problem_.alpha;
    const float beta = problem_.beta;
    const bool half = all_are(BENCHJIT_F16);
    require(half || all_are(BENCHJIT_F32), "XNNPACK takes f32 and f16 only");
    const auto clamp = [&](float low, float high) {
      return half ? of_rows(ELEMENTS(clamp_nc_f16), low, high) : of_rows(ELEMENTS(clamp_nc_f32), low, high);
    };
    if (algorithm_ == "clip" || algorithm_ == "clip_v2") return clamp(alpha, beta);
    if (algorithm_ == "relu" && alpha == 0) return clamp(0, unbounded);
    if (algorithm_ == "relu")
      return half ? of_rows(ELEMENTS(leaky_relu_nc_f16), alpha) : of_rows(ELEMENTS(leaky_relu_nc_f32), alpha);
    if (algorithm_ == "hardswish") {
      require(alpha == 1.0F / 6 && beta == 0.5F, "XNNPACK's hardswish has alpha 0.16666667 and beta 0.5");
      return half ? of_rows(ELEMENTS(hardswish_nc_f16)) : of_rows(ELEMENTS(hardswish_nc_f32));
    }
    require(!half, "XNNPACK has that function for f32 at most");
    if (algorithm_ == "abs") return of_rows(ELEMENTS(abs_nc_f32));
    if (algorithm_ == "elu") return of_rows(ELEMENTS(elu_nc_f32), alpha);
    if (algorithm_ == "logistic") return of_rows(ELEMENTS(sigmoid_nc_f32));
    if (algorithm_ == "round") return of_rows(ELEMENTS(bankers_rounding_nc_f32));
    if (algorithm_ == "sqrt") return of_rows(ELEMENTS(square_root_nc_f32));
    require(algorithm_ == "square", "XNNPACK lacks that function");
    return of_rows(ELEMENTS(square_nc_f32));
  }

  Work reorder() const {
    const std::pair types(src().type, dst().type);
    shape_of(src());
    if (types == std::pair(BENCHJIT_F32, BENCHJIT_F16)) return of_rows(ELEMENTS(convert_nc_f32_f16));
    if (types == std::pair(BENCHJIT_F16, BENCHJIT_F32)) return of_rows(ELEMENTS(convert_nc_f16_f32));
    require(types.first == types.second, "XNNPACK converts between f32 and f16 only");
    if (dst().bytes == elements()) return of_rows(ELEMENTS(copy_nc_x8));
    return dst().bytes == 2 * elements() ? of_rows(ELEMENTS(copy_nc_x16)) : of_rows(ELEMENTS(copy_nc_x32));
  }

  Work softmax() const {
    require(algorithm_ == "softmax" && all_are(BENCHJIT_F32), "XNNPACK has only plain softmax in f32");
    const Shape shape = shape_of(src());
    const auto axis = shape.begin() + static_cast<std::ptrdiff_t>(peer::place_in_order(src(), problem_.axis));
    require(product(axis + 1, shape.end()) == 1, "XNNPACK takes only the innermost axis");
    return of_rows("softmax_nc_f32", *axis, xnn_create_softmax_nc_f32, xnn_setup_softmax_nc_f32);
  }

  // The mean is XNNPACK's global average pooling, in which the reduced dimensions, which must be adjacent, are the
  // pixels.
  Work mean() const {
    const bool half = all_are(BENCHJIT_F16);
    require(algorithm_ == "mean" && (half || all_are(BENCHJIT_F32)),
            "XNNPACK's only reduction is the mean in f32 or f16");
    const Shape shape = shape_of(src());
    const Shape kept = shape_of(dst());
    const auto first = std::ranges::mismatch(shape, kept).in1;
    const auto end = std::mismatch(shape.rbegin(), shape.rend(), kept.rbegin()).first.base();
    require(first < end && product(shape.begin(), first) * product(end, shape.end()) == elements(),
            "XNNPACK reduces only dimensions that are neighbours");
    const std::size_t pixels = product(first, end);
    const std::size_t channels = product(end, shape.end());
    if (half) return mean_of_images(OPERATOR(global_average_pooling_nwc_f16), pixels, channels);
    if (channels == 1) return mean_of_rows(pixels);
    return mean_of_images(OPERATOR(global_average_pooling_nwc_f32), pixels, channels);
  }

  template <class Create, class Element>
  Work mean_of_images(const char* impl, Create create,
                      xnn_status (*set_up)(xnn_operator_t, std::size_t, std::size_t, const Element*, Element*,
                                           pthreadpool_t),
                      std::size_t pixels, std::size_t channels) const {
    const std::size_t images = elements() / channels;
    return {impl, images,
            [=](const void*, std::size_t, xnn_operator_t* made) {
              return create(channels, channels, channels, -unbounded, unbounded, 0, made);
            },
            [=, pixel = dst().bytes / images](xnn_operator_t op, const benchjit_call& call, std::size_t first,
                                              std::size_t count) {
              return set_up(op, count, pixels, past<const Element>(call.src, first * pixels * pixel),
                            past<Element>(call.dst, first * pixel), nullptr);
            }};
  }

  // Passes the rows as the channels of one image. The kernel then takes four at a time, whereas a batch of images would
  // cost a call for each.
  Work mean_of_rows(std::size_t length) const {
    return {"global_average_pooling_ncw_f32", elements(),
            [](const void*, std::size_t rows, xnn_operator_t* made) {
              return xnn_create_global_average_pooling_ncw_f32(rows, -unbounded, unbounded, 0, made);
            },
            [=](xnn_operator_t op, const benchjit_call& call, std::size_t first, std::size_t /*rows*/) {
              return xnn_setup_global_average_pooling_ncw_f32(op, 1, length,
                                                              static_cast<const float*>(call.src) + first * length,
                                                              static_cast<float*>(call.dst) + first, nullptr);
            }};
  }

  Work binary() const {
    if (all_are(BENCHJIT_F16)) {
      if (algorithm_ == "add") return of_two(OPERATOR(add_nd_f16), -unbounded, unbounded);
      require(algorithm_ == "mul", "XNNPACK only adds and multiplies in f16");
      return of_two(OPERATOR(multiply_nd_f16), -unbounded, unbounded);
    }
    require(all_are(BENCHJIT_F32), "XNNPACK takes f32 and f16 only");
    if (algorithm_ == "add") return of_two(OPERATOR(add_nd_f32), -unbounded, unbounded);
    if (algorithm_ == "sub") return of_two(OPERATOR(subtract_nd_f32), -unbounded, unbounded);
    if (algorithm_ == "mul") return of_two(OPERATOR(multiply_nd_f32), -unbounded, unbounded);
    if (algorithm_ == "div") return of_two(OPERATOR(divide_nd_f32), -unbounded, unbounded);
    if (algorithm_ == "min") return of_two(OPERATOR(minimum_nd_f32));
    require(algorithm_ == "max", "XNNPACK has only the arithmetic algorithms");
    return of_two(OPERATOR(maximum_nd_f32));
  }

#undef ELEMENTS
#undef OPERATOR

  // An operator of the `nd` kind, which broadcasts its two inputs.
  template <class Create, class Element, class... Bounds>
  Work of_two(const char* impl, Create create,
              xnn_status (*set_up)(xnn_operator_t, std::size_t, const std::size_t*, std::size_t, const std::size_t*,
                                   const Element*, const Element*, Element*, pthreadpool_t),
              Bounds... bounds) const {
    require(src().rank <= XNN_MAX_TENSOR_DIMS, "XNNPACK takes at most six dimensions");
    const Shape shape = shape_of(dst());
    const std::array inputs{shape_of(src()), shape_of(tensor(BENCHJIT_ARG_SRC1))};
    // Threads share the outermost dimension that isn't 1.
    const auto dim = static_cast<std::size_t>(
        std::find_if(shape.begin(), shape.end() - 1, [](std::size_t size) { return size != 1; }) - shape.begin());
    const int second = benchjit_find_argument(&problem_, BENCHJIT_ARG_SRC1);
    const std::size_t element_bytes = dst().bytes / elements();
    return {impl, shape[dim],
            [=](const void*, std::size_t, xnn_operator_t* made) { return create(bounds..., 0, made); },
            [=](xnn_operator_t op, const benchjit_call& call, std::size_t row, std::size_t count) {
              const auto share = [&](Shape own, const void* start) {
                const std::size_t skipped = own[dim] == 1 ? 0 : row * product(own.begin(), own.end()) / own[dim];
                if (own[dim] != 1) own[dim] = count;
                return std::pair(own, past<Element>(start, skipped * element_bytes));
              };
              const auto [a_shape, a] = share(inputs[0], call.src);
              const auto [b_shape, b] = share(inputs[1], call.addresses[second]);
              return set_up(op, a_shape.size(), a_shape.data(), b_shape.size(), b_shape.data(), a, b,
                            share(shape, call.dst).second, nullptr);
            }};
  }

  const benchjit_problem& problem_;
  std::string_view algorithm_;
};

// XNNPACK chooses its own ISA, which can't be limited. This is the highest that it uses, under our names.
const char* isa_in_use(benchjit_type type) {
  if (type == BENCHJIT_F16) return "avx2";
  if (__builtin_cpu_supports("avx512f")) return "avx512_core";
  if (__builtin_cpu_supports("avx2")) return "avx2";
  return __builtin_cpu_supports("avx") ? "avx" : "sse41";
}

// XNNPACK would split the rows over a pthreadpool. Its threads and OpenMP's both spin between calls, and would compete
// for the cores. So instead each OpenMP thread has its own operator for some of the rows.
class Team {
 public:
  Team(Work work, const benchjit_problem& problem) : work_(std::move(work)), addresses_(problem.argument_count) {
    while (operators_.size() < std::min(work_.rows, static_cast<std::size_t>(problem.threads))) {
      operators_.emplace_back(nullptr, xnn_delete_operator);
    }
  }

  const char* impl() const { return work_.impl; }

  // An operator is made from its weights, if it has any, which it packs.
  bool create(const void* weights) {
    std::ranges::fill(addresses_, nullptr);
    for (std::size_t share = 0; share < operators_.size(); ++share) {
      xnn_operator_t made = nullptr;
      const xnn_status status = work_.create(weights, rows_in(share), &made);
      operators_[share].reset(made);
      if (status != xnn_status_success) return false;
    }
    return true;
  }

  void run(const benchjit_call& call) {
    if (!std::equal(addresses_.begin(), addresses_.end(), call.addresses)) set_up(call);
    if (operators_.size() == 1) {
      xnn_run_operator(operators_[0].get(), nullptr);
      return;
    }
#pragma omp parallel for schedule(static)
    for (const Operator& share : operators_) xnn_run_operator(share.get(), nullptr);
  }

 private:
  using Operator = std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)>;

  std::size_t first_row(std::size_t share) const { return work_.rows * share / operators_.size(); }
  std::size_t rows_in(std::size_t share) const { return first_row(share + 1) - first_row(share); }

  void set_up(const benchjit_call& call) {
    std::copy_n(call.addresses, addresses_.size(), addresses_.begin());
    for (std::size_t share = 0; share < operators_.size(); ++share) {
      work_.set_up(operators_[share].get(), call, first_row(share), rows_in(share));
    }
  }

  Work work_;
  std::vector<Operator> operators_;
  std::vector<void*> addresses_;
};

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  kernel->isa = isa_in_use(problem->arguments[0].tensor->type);
  if (problem->weights != nullptr) {
    kernel->set_weights = [](const benchjit_call* call) { static_cast<Team*>(call->state)->create(call->weights); };
  }
  return peer::create_kernel<Team>(*kernel, [&] {
    require(xnn_initialize(nullptr) == xnn_status_success, "XNNPACK doesn't start on this CPU");
    auto made = std::make_unique<Team>(Problem(*problem).work(), *problem);
    const std::vector<std::byte> zeros(problem->weights != nullptr ? problem->weights->bytes : 0);
    require(made->create(zeros.data()), "XNNPACK has no implementation of it here");
    return made;
  });
}

}  // namespace

const benchjit_plugin* benchjit_get_plugin() {
  static constexpr benchjit_plugin plugin{
      BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER, XNN_EXTRA_BYTES, create, 0, nullptr};
  return &plugin;
}
