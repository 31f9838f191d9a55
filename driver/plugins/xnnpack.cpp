// XNNPACK's PReLU as a peer: forward, on rows of channels with one slope each.
#include <xnnpack.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "benchjit_plugin.h"

namespace {

struct Rows {
  std::size_t count = 1;
  std::size_t channels = 1;
};

// The dimensions that the slopes vary along must be the innermost ones, in the same order in both tensors.
std::optional<Rows> as_rows(const benchjit_tensor& src, const benchjit_tensor& weights) {
  if (src.block_count > 0 || weights.block_count > 0) return std::nullopt;
  Rows rows;
  std::size_t next_in_weights = 0;
  for (std::size_t i = 0; i < src.rank; ++i) {
    const std::size_t dim = src.order[i];
    const auto size = static_cast<std::size_t>(src.dims[dim]);
    if (weights.dims[dim] == 1) {
      if (size != 1 && rows.channels != 1) return std::nullopt;
      rows.count *= size;
      continue;
    }
    while (weights.dims[weights.order[next_in_weights]] == 1) ++next_in_weights;
    if (weights.order[next_in_weights++] != dim) return std::nullopt;
    rows.channels *= size;
  }
  return rows;
}

// XNNPACK chooses for itself, and can't be held lower. These are its choices, under our names.
const char* isa_in_use(benchjit_type type) {
  if (type == BENCHJIT_F16) return "avx2";
  if (__builtin_cpu_supports("avx512f")) return "avx512_core";
  return __builtin_cpu_supports("avx") ? "avx" : "sse41";
}

// One thread's rows.
class Operator {
 public:
  Operator(bool half, std::size_t first_row, Rows rows)
      : half_(half), rows_(rows), first_byte_(first_row * rows.channels * (half ? 2 : 4)) {}

  // An operator is made from its slopes, which it packs.
  bool set_weights(const void* slopes) {
    xnn_operator_t made = nullptr;
    const std::size_t width = rows_.channels;
    const xnn_status status =
        half_ ? xnn_create_prelu_nc_f16(width, width, width, slopes, 0, &made)
              : xnn_create_prelu_nc_f32(width, width, width, static_cast<const float*>(slopes), 0, &made);
    operator_.reset(made);
    src_ = nullptr;
    return status == xnn_status_success;
  }

  void run(const benchjit_call& call) {
    if (call.src != src_ || call.dst != dst_) set_up(call);
    xnn_run_operator(operator_.get(), nullptr);
  }

 private:
  void set_up(const benchjit_call& call) {
    src_ = call.src;
    dst_ = call.dst;
    const void* from = static_cast<const std::byte*>(src_) + first_byte_;
    void* to = static_cast<std::byte*>(dst_) + first_byte_;
    half_ ? xnn_setup_prelu_nc_f16(operator_.get(), rows_.count, from, to, nullptr)
          : xnn_setup_prelu_nc_f32(operator_.get(), rows_.count, static_cast<const float*>(from),
                                   static_cast<float*>(to), nullptr);
  }

  bool half_;
  Rows rows_;
  std::size_t first_byte_;
  std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)> operator_{nullptr, xnn_delete_operator};
  const void* src_ = nullptr;
  void* dst_ = nullptr;
};

// XNNPACK would split the rows over a pthreadpool. Its threads and OpenMP's both spin between calls, and would fight
// for the cores, so the rows are split over the OpenMP threads that every backend shares.
class Team {
 public:
  Team(const benchjit_problem& problem, Rows rows) {
    const std::size_t shares = std::clamp<std::size_t>(rows.count, 1, static_cast<std::size_t>(problem.threads));
    for (std::size_t share = 0; share < shares; ++share) {
      const std::size_t first = rows.count * share / shares;
      operators_.emplace_back(problem.src->type == BENCHJIT_F16, first,
                              Rows{rows.count * (share + 1) / shares - first, rows.channels});
    }
  }

  bool set_weights(const void* slopes) {
    return std::ranges::all_of(operators_, [&](Operator& share) { return share.set_weights(slopes); });
  }

  void run(const benchjit_call& call) {
    if (operators_.size() == 1) return operators_[0].run(call);
#pragma omp parallel for schedule(static)
    for (Operator& share : operators_) share.run(call);
  }

 private:
  std::vector<Operator> operators_;
};

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  const benchjit_type type = problem->src->type;
  kernel->isa = isa_in_use(type);
  if (xnn_initialize(nullptr) != xnn_status_success) return "XNNPACK doesn't start on this CPU";
  if (problem->direction == BENCHJIT_BACKWARD) return "XNNPACK has no backward PReLU";
  if (type != problem->weights->type || (type != BENCHJIT_F32 && type != BENCHJIT_F16)) {
    return "XNNPACK takes f32:f32 and f16:f16 only";
  }
  const std::optional<Rows> rows = as_rows(*problem->src, *problem->weights);
  if (!rows || rows->channels == 0) return "XNNPACK takes only slopes that vary along the innermost dimensions";
  // Its caller would have to repeat the slope, and choose a width for the rows.
  if (rows->channels == 1 && rows->count > 1) return "XNNPACK has no shared slope";

  auto made = std::make_unique<Team>(*problem, *rows);
  if (!made->set_weights(std::make_unique<std::byte[]>(problem->weights->bytes).get())) {
    return "XNNPACK has no implementation of it here";
  }
  kernel->impl = type == BENCHJIT_F16 ? "prelu_nc_f16" : "prelu_nc_f32";
  kernel->run = [](const benchjit_call* call) { static_cast<Team*>(call->state)->run(*call); };
  kernel->set_weights = [](const benchjit_call* call) { static_cast<Team*>(call->state)->set_weights(call->weights); };
  kernel->destroy = [](void* state) { delete static_cast<Team*>(state); };
  kernel->state = made.release();
  return nullptr;
}

}  // namespace

const benchjit_plugin* benchjit_get_plugin() {
  static constexpr benchjit_plugin plugin{BENCHJIT_PLUGIN_VERSION, 0, XNN_EXTRA_BYTES, create, 0};
  return &plugin;
}
