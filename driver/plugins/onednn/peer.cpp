// oneDNN as a peer, for every operation.
#include <oneapi/dnnl/dnnl_debug.h>

#include <array>
#include <optional>

#include "onednn/description.hpp"
#include "onednn/packing.hpp"
#include "peer_support.hpp"

namespace onednn {
namespace {

// The name that ONEDNN_MAX_CPU_ISA and --isa know it by.
std::string isa_name(dnnl_cpu_isa_t isa) {
  std::string_view name = dnnl_cpu_isa2str(isa);
  return std::string(name.substr(std::string_view("cpu_isa_").size()));
}

// Sets oneDNN's ISA limit, and returns the ISA that it will use. The limit can be set only before oneDNN first looks at
// the CPU.
std::string settle_isa(const benchjit_problem& problem) {
  constexpr std::array ours{dnnl_cpu_isa_sse41,
                            dnnl_cpu_isa_avx,
                            dnnl_cpu_isa_avx2,
                            dnnl_cpu_isa_avx512_core,
                            dnnl_cpu_isa_avx512_core_vnni,
                            dnnl_cpu_isa_avx512_core_bf16};
  for (const dnnl_cpu_isa_t isa : ours) {
    if (problem.isa_is_native == 0 && isa_name(isa) == problem.isa) dnnl_set_max_cpu_isa(isa);
  }
  return isa_name(dnnl_get_effective_cpu_isa());
}

// The primitive, its memory objects and its argument list are all made ahead, so a call is only the execution.
class Primitive {
 public:
  explicit Primitive(const benchjit_problem& problem) : addresses_(problem.argument_count) {
    const dnnl::primitive_desc_base desc = describe_primitive(problem, engine_);
    impl_ = desc.impl_info_str();
    primitive_ = dnnl::primitive(desc.get());
    for (const benchjit_argument& argument : std::span(problem.arguments, problem.argument_count)) {
      const bool is_packed =
          problem.driver == BENCHJIT_DRIVER_MATMUL && argument.arg == DNNL_ARG_WEIGHTS && problem.may_pack_weights != 0;
      if (is_packed) packed_place_ = memories_.size();
      const memory& own = memories_.emplace_back(
          is_packed ? desc.weights_desc(0) : describe_argument(problem, argument.arg), engine_, nullptr);
      if (is_packed) packing_.emplace(*argument.tensor, own);
      arguments_.push_back({argument.arg, own.get()});
    }
  }

  const char* impl() const { return impl_.c_str(); }

  bool packs_weights() const { return packing_.has_value(); }
  std::size_t packed_bytes() const { return memories_[packed_place_].get_desc().get_size(); }

  void set_weights(const benchjit_call& call) {
    bind(packed_place_, call.packed);
    packing_->pack(call.addresses[packed_place_], stream_);
  }

  void run(const benchjit_call& call) {
    for (std::size_t i = 0; i < addresses_.size(); ++i) {
      bind(i, packing_ && packed_place_ == i ? call.packed : call.addresses[i]);
    }
    dnnl_primitive_execute(primitive_.get(), stream_.get(), static_cast<int>(arguments_.size()), arguments_.data());
    dnnl_stream_wait(stream_.get());
  }

 private:
  void bind(std::size_t place, void* address) {
    if (addresses_[place] != address) memories_[place].set_data_handle(addresses_[place] = address);
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::primitive primitive_;
  std::optional<Packing> packing_;
  std::size_t packed_place_ = 0;
  std::string impl_;
  std::vector<memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  std::vector<void*> addresses_;
};

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  static const std::string isa = settle_isa(*problem);
  kernel->isa = isa.c_str();
  return peer::create_kernel<Primitive>(*kernel, [&] {
    try {
      return std::make_unique<Primitive>(*problem);
    } catch (const dnnl::error& error) {
      peer::require(error.status != dnnl_unimplemented, "oneDNN has no implementation of it here");
      throw;
    }
  });
}

}  // namespace
}  // namespace onednn

const benchjit_plugin* benchjit_get_plugin() {
  static constexpr benchjit_plugin plugin{
      BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER | BENCHJIT_VIEWS, 0, onednn::create, 0, nullptr};
  return &plugin;
}
