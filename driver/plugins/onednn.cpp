// oneDNN's PReLU as a peer.
#include <oneapi/dnnl/dnnl_debug.h>

#include <algorithm>
#include <array>
#include <memory>
#include <oneapi/dnnl/dnnl.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "benchjit_plugin.h"

namespace {

using dnnl::memory;

// The name that ONEDNN_MAX_CPU_ISA and --isa know it by.
std::string isa_name(dnnl_cpu_isa_t isa) {
  std::string_view name = dnnl_cpu_isa2str(isa);
  return std::string(name.substr(std::string_view("cpu_isa_").size()));
}

// oneDNN takes a limit only before it first looks at the CPU.
std::string settle_isa(const benchjit_problem& problem) {
  constexpr std::array ours{dnnl_cpu_isa_sse41, dnnl_cpu_isa_avx, dnnl_cpu_isa_avx2, dnnl_cpu_isa_avx512_core,
                            dnnl_cpu_isa_avx512_core_bf16};
  for (const dnnl_cpu_isa_t isa : ours) {
    if (problem.isa_is_native == 0 && isa_name(isa) == problem.isa) dnnl_set_max_cpu_isa(isa);
  }
  return isa_name(dnnl_get_effective_cpu_isa());
}

memory::data_type data_type_of(benchjit_type type) {
  using enum memory::data_type;
  constexpr std::array in_order{f32, bf16, f16, s32, s8, u8, f64};
  if (type >= in_order.size()) throw std::invalid_argument("oneDNN has no s64 PReLU");
  return in_order[type];
}

// The public interface makes a blocked descriptor only from one of its named tags.
memory::format_tag format_tag_of(const benchjit_tensor& tensor) {
  std::string name;
  for (std::size_t i = 0; i < tensor.rank; ++i) {
    const bool blocked = std::any_of(tensor.blocks, tensor.blocks + tensor.block_count,
                                     [&](const benchjit_block& block) { return block.dim == tensor.order[i]; });
    name += static_cast<char>((blocked ? 'A' : 'a') + tensor.order[i]);
  }
  for (std::size_t i = 0; i < tensor.block_count; ++i) {
    name += std::to_string(tensor.blocks[i].size) + static_cast<char>('a' + tensor.blocks[i].dim);
  }
  for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag) {
    if (name == dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag))) return static_cast<memory::format_tag>(tag);
  }
  throw std::invalid_argument("oneDNN has no format tag " + name);
}

memory::desc describe(const benchjit_tensor& tensor) {
  const memory::dims dims(tensor.dims, tensor.dims + tensor.rank);
  if (tensor.block_count > 0) return {dims, data_type_of(tensor.type), format_tag_of(tensor)};
  memory::dims strides(tensor.rank);
  memory::dim stride = 1;
  for (std::size_t i = tensor.rank; i-- > 0;) {
    strides[tensor.order[i]] = stride;
    stride *= std::max<memory::dim>(dims[tensor.order[i]], 1);
  }
  return {dims, data_type_of(tensor.type), strides};
}

// The primitive, its memory objects and its argument list are all made ahead, so a call is only the execution.
class Primitive {
 public:
  explicit Primitive(const benchjit_problem& problem) : backward_(problem.direction == BENCHJIT_BACKWARD) {
    const memory::desc data = describe(*problem.src);
    const memory::desc weights = describe(*problem.weights);
    const auto kind = problem.direction == BENCHJIT_FORWARD_INFERENCE ? dnnl::prop_kind::forward_inference
                                                                      : dnnl::prop_kind::forward_training;
    const dnnl::prelu_forward::primitive_desc forward(engine_, kind, data, weights, data);
    add_argument(DNNL_ARG_SRC, data);
    add_argument(DNNL_ARG_WEIGHTS, weights);
    if (backward_) {
      adopt(dnnl::prelu_backward::primitive_desc(engine_, data, weights, data, weights, data, forward));
      add_argument(DNNL_ARG_DIFF_SRC, data);
      add_argument(DNNL_ARG_DIFF_DST, data);
      add_argument(DNNL_ARG_DIFF_WEIGHTS, weights);
    } else {
      adopt(forward);
      add_argument(DNNL_ARG_DST, data);
    }
  }

  const char* impl() const { return impl_.c_str(); }

  void run(const benchjit_call& call) {
    const std::array<const void*, 5> addresses{call.src, call.weights, backward_ ? call.diff_src : call.dst,
                                               call.diff_dst, call.diff_weights};
    if (addresses != addresses_) {
      addresses_ = addresses;
      for (std::size_t i = 0; i < memories_.size(); ++i) memories_[i].set_data_handle(const_cast<void*>(addresses[i]));
    }
    dnnl_primitive_execute(primitive_.get(), stream_.get(), static_cast<int>(arguments_.size()), arguments_.data());
    dnnl_stream_wait(stream_.get());
  }

 private:
  void adopt(const dnnl::primitive_desc& desc) {
    impl_ = desc.impl_info_str();
    primitive_ = dnnl::primitive(desc);
  }

  void add_argument(int id, const memory::desc& desc) {
    arguments_.push_back({id, memories_.emplace_back(desc, engine_, nullptr).get()});
  }

  bool backward_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::primitive primitive_;
  std::string impl_;
  std::vector<memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  std::array<const void*, 5> addresses_{};
};

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  static const std::string isa = settle_isa(*problem);
  kernel->isa = isa.c_str();
  try {
    auto primitive = std::make_unique<Primitive>(*problem);
    kernel->impl = primitive->impl();
    kernel->run = [](const benchjit_call* call) { static_cast<Primitive*>(call->state)->run(*call); };
    kernel->destroy = [](void* state) { delete static_cast<Primitive*>(state); };
    kernel->state = primitive.release();
    return nullptr;
  } catch (const std::exception& error) {
    const auto* status = dynamic_cast<const dnnl::error*>(&error);
    if (status != nullptr && status->status == dnnl_unimplemented) return "oneDNN has no implementation of it here";
    // It must outlive this call.
    thread_local std::string reason;
    return reason.assign(error.what()).c_str();
  }
}

}  // namespace

const benchjit_plugin* benchjit_get_plugin() {
  static constexpr benchjit_plugin plugin{BENCHJIT_PLUGIN_VERSION, 0, 0, create, 0};
  return &plugin;
}
