// XNNPACK's PReLU as a peer: forward, on rows of channels with one slope each.
#include <pthreadpool.h>
#include <xnnpack.h>

#include <cstddef>
#include <memory>
#include <optional>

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

class Operator {
 public:
  Operator(const benchjit_problem& problem, Rows rows)
      : rows_(rows),
        half_(problem.src->type == BENCHJIT_F16),
        pool_(problem.threads > 1 ? pthreadpool_create(static_cast<std::size_t>(problem.threads)) : nullptr) {}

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
    if (call.src != src_ || call.dst != dst_) set_up(call.src, call.dst);
    xnn_run_operator(operator_.get(), pool_.get());
  }

 private:
  void set_up(const void* src, void* dst) {
    src_ = src;
    dst_ = dst;
    half_ ? xnn_setup_prelu_nc_f16(operator_.get(), rows_.count, src, dst, pool_.get())
          : xnn_setup_prelu_nc_f32(operator_.get(), rows_.count, static_cast<const float*>(src),
                                   static_cast<float*>(dst), pool_.get());
  }

  struct Release {
    void operator()(pthreadpool_t pool) const { pthreadpool_destroy(pool); }
    void operator()(xnn_operator_t made) const { xnn_delete_operator(made); }
  };

  Rows rows_;
  bool half_;
  std::unique_ptr<pthreadpool, Release> pool_;
  std::unique_ptr<xnn_operator, Release> operator_;
  const void* src_ = nullptr;
  void* dst_ = nullptr;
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

  auto made = std::make_unique<Operator>(*problem, *rows);
  if (!made->set_weights(std::make_unique<std::byte[]>(problem->weights->bytes).get())) {
    return "XNNPACK has no implementation of it here";
  }
  kernel->impl = type == BENCHJIT_F16 ? "prelu_nc_f16" : "prelu_nc_f32";
  kernel->run = [](const benchjit_call* call) { static_cast<Operator*>(call->state)->run(*call); };
  kernel->set_weights = [](const benchjit_call* call) {
    static_cast<Operator*>(call->state)->set_weights(call->weights);
  };
  kernel->destroy = [](void* state) { delete static_cast<Operator*>(state); };
  kernel->state = made.release();
  return nullptr;
}

}  // namespace

const benchjit_plugin* benchjit_get_plugin() {
  static constexpr benchjit_plugin plugin{BENCHJIT_PLUGIN_VERSION, 0, XNN_EXTRA_BYTES, create};
  return &plugin;
}
