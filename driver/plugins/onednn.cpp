// oneDNN as a peer, for all seven operations.
#include <oneapi/dnnl/dnnl_debug.h>

#include <algorithm>
#include <array>
#include <memory>
#include <oneapi/dnnl/dnnl.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "peer_support.hpp"

namespace {

using dnnl::memory;

// The name that ONEDNN_MAX_CPU_ISA and --isa know it by.
std::string isa_name(dnnl_cpu_isa_t isa) {
  std::string_view name = dnnl_cpu_isa2str(isa);
  return std::string(name.substr(std::string_view("cpu_isa_").size()));
}

// oneDNN takes a limit only before it first looks at the CPU.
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

memory::data_type data_type_of(benchjit_type type) {
  using enum memory::data_type;
  constexpr std::array in_order{f32, bf16, f16, s32, s8, u8, f64, undef, f8_e5m2, f8_e4m3};
  if (in_order.at(type) == undef) throw std::invalid_argument("oneDNN has no s64");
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
  if (tensor.strides != nullptr) {
    return {dims, data_type_of(tensor.type), memory::dims(tensor.strides, tensor.strides + tensor.rank)};
  }
  memory::dims strides(tensor.rank);
  memory::dim stride = 1;
  for (std::size_t i = tensor.rank; i-- > 0;) {
    strides[tensor.order[i]] = stride;
    stride *= std::max<memory::dim>(dims[tensor.order[i]], 1);
  }
  return {dims, data_type_of(tensor.type), strides};
}

// benchdnn's names are oneDNN's, but for a prefix and the `_dst` forms.
dnnl::algorithm algorithm_of(const std::string& family, std::string_view name) {
  const std::string wanted = family + "_" +
                             std::string(name.ends_with("_dst") ? name.substr(0, name.size() - 4) : name) +
                             (name.ends_with("_dst") ? "_use_dst_for_bwd" : "");
  constexpr std::array<std::array<int, 2>, 4> ranges{
      {{dnnl_eltwise_relu, dnnl_eltwise_hardswish},
       {dnnl_eltwise_relu_use_dst_for_bwd, dnnl_eltwise_clip_v2_use_dst_for_bwd},
       {dnnl_binary_add, dnnl_binary_select},
       {dnnl_reduction_max, dnnl_reduction_norm_lp_power_p_sum}}};
  for (const auto& [first, last] : ranges) {
    for (int kind = first; kind <= last; ++kind) {
      if (wanted == dnnl_alg_kind2str(static_cast<dnnl_alg_kind_t>(kind))) return static_cast<dnnl::algorithm>(kind);
    }
  }
  throw std::invalid_argument("oneDNN has no algorithm " + wanted);
}

// A problem in oneDNN's terms.
class Description {
 public:
  Description(const benchjit_problem& problem, const dnnl::engine& engine) : problem_(problem), engine_(engine) {}

  // We give every tensor the problem's rank, where oneDNN wants some flat and the statistics one dimension shorter.
  memory::desc operator[](int arg) const {
    const benchjit_tensor& own = tensor(arg);
    const bool is_quantization = arg >= BENCHJIT_ARG_SCALES && arg < BENCHJIT_ARG_POST_OP;
    if (is_quantization || arg == BENCHJIT_ARG_SCALE || arg == BENCHJIT_ARG_SHIFT || arg == BENCHJIT_ARG_DIFF_SCALE ||
        arg == BENCHJIT_ARG_DIFF_SHIFT) {
      const memory::data_type type = data_type_of(own.type);
      return {{static_cast<memory::dim>(own.bytes / memory::data_type_size(type))}, type, memory::format_tag::a};
    }
    if (arg != BENCHJIT_ARG_MEAN && arg != BENCHJIT_ARG_VARIANCE) return describe(own);
    std::vector<std::size_t> order(own.order, own.order + own.rank);
    benchjit_tensor shorter = own;
    std::erase(order, --shorter.rank);
    shorter.order = order.data();
    return describe(shorter);
  }

  dnnl::primitive_desc_base primitive_desc() const {
    switch (problem_.driver) {
      case BENCHJIT_DRIVER_PRELU: return prelu();
      case BENCHJIT_DRIVER_ELTWISE: return eltwise();
      case BENCHJIT_DRIVER_BINARY: return binary();
      case BENCHJIT_DRIVER_REORDER: return reorder();
      case BENCHJIT_DRIVER_REDUCTION:
        return dnnl::reduction::primitive_desc(engine_, algorithm_of("reduction", problem_.algorithm), at(DNNL_ARG_SRC),
                                               at(DNNL_ARG_DST), problem_.p, problem_.eps, attributes());
      case BENCHJIT_DRIVER_SOFTMAX: return softmax();
      case BENCHJIT_DRIVER_MATMUL: break;
      case BENCHJIT_DRIVER_LNORM: return lnorm();
    }
    throw std::invalid_argument("the oneDNN peer doesn't know this driver");
  }

 private:
  bool has(int arg) const { return benchjit_find_argument(&problem_, arg) >= 0; }
  const benchjit_tensor& tensor(int arg) const {
    return *problem_.arguments[benchjit_find_argument(&problem_, arg)].tensor;
  }
  memory::desc at(int arg) const { return (*this)[arg]; }
  // oneDNN chooses its kernel by the mask, so it gets the one that was written, as from benchdnn.
  int mask_of(int arg) const { return static_cast<int>(tensor(arg).mask); }
  bool backward() const { return problem_.direction == BENCHJIT_BACKWARD; }

  // Backward too, for the forward primitive that oneDNN wants as a hint.
  dnnl::prop_kind forward_kind() const {
    return problem_.direction == BENCHJIT_FORWARD_INFERENCE ? dnnl::prop_kind::forward_inference
                                                            : dnnl::prop_kind::forward_training;
  }
  memory::desc src() const { return at(backward() ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC); }
  memory::desc dst() const { return at(backward() ? DNNL_ARG_DIFF_DST : DNNL_ARG_DST); }

  dnnl::primitive_attr attributes() const {
    dnnl::primitive_attr attributes;
    for (const int arg : {DNNL_ARG_SRC, DNNL_ARG_SRC_1, DNNL_ARG_DST}) {
      if (const int scales = BENCHJIT_ARG_SCALES + arg; has(scales)) {
        attributes.set_scales(arg, mask_of(scales), {}, data_type_of(tensor(scales).type));
      }
      if (const int points = BENCHJIT_ARG_ZERO_POINTS + arg; has(points)) {
        attributes.set_zero_points(arg, mask_of(points), {}, data_type_of(tensor(points).type));
      }
    }
    dnnl::post_ops chain;
    for (int base = 0; const benchjit_post_op& post_op : std::span(problem_.post_ops, problem_.post_op_count)) {
      base += BENCHJIT_ARG_POST_OP;
      if (post_op.kind == BENCHJIT_POST_OP_SUM) {
        const bool own_type = post_op.type == tensor(DNNL_ARG_DST).type;
        chain.append_sum(post_op.scale, post_op.zero_point,
                         own_type ? memory::data_type::undef : data_type_of(post_op.type));
      } else if (post_op.kind == BENCHJIT_POST_OP_ELTWISE) {
        chain.append_eltwise(algorithm_of("eltwise", post_op.algorithm), post_op.alpha, post_op.beta);
      } else if (post_op.kind == BENCHJIT_POST_OP_PRELU) {
        chain.append_prelu(mask_of(base + DNNL_ARG_WEIGHTS));
      } else if (has(base + DNNL_ARG_SRC_2)) {
        chain.append_binary(dnnl::algorithm::binary_select, at(base + DNNL_ARG_SRC_1), at(base + DNNL_ARG_SRC_2));
      } else {
        chain.append_binary(algorithm_of("binary", post_op.algorithm), at(base + DNNL_ARG_SRC_1));
      }
    }
    attributes.set_post_ops(chain);
    return attributes;
  }

  dnnl::primitive_desc_base prelu() const {
    if (problem_.in_place != 0) throw std::invalid_argument("oneDNN's PReLU can't be run in place");
    const memory::desc weights = at(DNNL_ARG_WEIGHTS);
    dnnl::prelu_forward::primitive_desc forward(engine_, forward_kind(), src(), weights, dst());
    if (!backward()) return forward;
    return dnnl::prelu_backward::primitive_desc(engine_, src(), weights, src(), weights, dst(), forward);
  }

  dnnl::primitive_desc_base eltwise() const {
    const dnnl::algorithm algorithm = algorithm_of("eltwise", problem_.algorithm);
    dnnl::eltwise_forward::primitive_desc forward(engine_, forward_kind(), algorithm, src(), dst(), problem_.alpha,
                                                  problem_.beta, attributes());
    if (!backward()) return forward;
    return dnnl::eltwise_backward::primitive_desc(engine_, algorithm, src(), dst(), src(), problem_.alpha,
                                                  problem_.beta, forward);
  }

  dnnl::primitive_desc_base binary() const {
    const dnnl::algorithm algorithm = algorithm_of("binary", problem_.algorithm);
    if (!has(DNNL_ARG_SRC_2)) {
      return dnnl::binary::primitive_desc(engine_, algorithm, src(), at(DNNL_ARG_SRC_1), dst(), attributes());
    }
    return dnnl::binary::primitive_desc(engine_, algorithm, src(), at(DNNL_ARG_SRC_1), at(DNNL_ARG_SRC_2), dst(),
                                        attributes());
  }

  dnnl::primitive_desc_base reorder() const {
    dnnl::reorder::primitive_desc desc(engine_, src(), engine_, dst(), attributes());
    constexpr int scales = BENCHJIT_ARG_SCALES + DNNL_ARG_SRC;
    if (has(scales) && at(scales).get_dims()[0] == 1 && tensor(scales).type != BENCHJIT_F32) {
      throw std::invalid_argument(
          "oneDNN's reorder reads four bytes of a single scale, past the end of a narrower one");
    }
    return desc;
  }

  dnnl::primitive_desc_base softmax() const {
    const std::string_view name = problem_.algorithm;
    if (name != "softmax" && name != "logsoftmax") throw std::invalid_argument("oneDNN doesn't export that algorithm");
    const auto algorithm = name == "softmax" ? dnnl::algorithm::softmax_accurate : dnnl::algorithm::softmax_log;
    const auto axis = static_cast<int>(problem_.axis);
    dnnl::softmax_forward::primitive_desc forward(engine_, forward_kind(), algorithm, src(), dst(), axis, attributes());
    if (!backward()) return forward;
    return dnnl::softmax_backward::primitive_desc(engine_, algorithm, src(), dst(), dst(), axis, forward);
  }

  dnnl::primitive_desc_base lnorm() const {
    using Flags = dnnl::normalization_flags;
    Flags flags = Flags::none;
    memory::data_type parameters = memory::data_type::f32;
    for (const int arg : {DNNL_ARG_SCALE, DNNL_ARG_SHIFT, DNNL_ARG_DIFF_SHIFT}) {
      if (!has(arg)) continue;
      flags |= arg == DNNL_ARG_SCALE ? Flags::use_scale : Flags::use_shift;
      parameters = data_type_of(tensor(arg).type);
    }
    if ((problem_.flags & BENCHJIT_LNORM_GIVEN_STATISTICS) != 0) flags |= Flags::use_global_stats;
    if ((problem_.flags & BENCHJIT_LNORM_RMS) != 0) flags |= Flags::rms_norm;

    using Forward = dnnl::layer_normalization_forward::primitive_desc;
    if (!has(DNNL_ARG_VARIANCE)) {
      return Forward(engine_, forward_kind(), src(), dst(), parameters, problem_.eps, flags, attributes());
    }
    const memory::desc statistics = at(DNNL_ARG_VARIANCE);
    Forward forward(engine_, forward_kind(), src(), dst(), statistics, parameters, problem_.eps, flags, attributes());
    if (!backward()) return forward;
    const bool of_parameters = has(DNNL_ARG_DIFF_SCALE) || has(DNNL_ARG_DIFF_SHIFT);
    return dnnl::layer_normalization_backward::primitive_desc(
        engine_, of_parameters ? dnnl::prop_kind::backward : dnnl::prop_kind::backward_data, src(), dst(), src(),
        statistics, parameters, parameters, problem_.eps, flags, forward);
  }

  const benchjit_problem& problem_;
  const dnnl::engine& engine_;
};

// The primitive, its memory objects and its argument list are all made ahead, so a call is only the execution.
class Primitive {
 public:
  explicit Primitive(const benchjit_problem& problem) : addresses_(problem.argument_count) {
    const Description description(problem, engine_);
    const dnnl::primitive_desc_base desc = description.primitive_desc();
    impl_ = desc.impl_info_str();
    primitive_ = dnnl::primitive(desc.get());
    for (const benchjit_argument& argument : std::span(problem.arguments, problem.argument_count)) {
      arguments_.push_back({argument.arg, memories_.emplace_back(description[argument.arg], engine_, nullptr).get()});
    }
  }

  const char* impl() const { return impl_.c_str(); }

  void run(const benchjit_call& call) {
    for (std::size_t i = 0; i < addresses_.size(); ++i) {
      if (addresses_[i] != call.addresses[i]) memories_[i].set_data_handle(addresses_[i] = call.addresses[i]);
    }
    dnnl_primitive_execute(primitive_.get(), stream_.get(), static_cast<int>(arguments_.size()), arguments_.data());
    dnnl_stream_wait(stream_.get());
  }

 private:
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  dnnl::primitive primitive_;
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

const benchjit_plugin* benchjit_get_plugin() {
  static constexpr benchjit_plugin plugin{
      BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER | BENCHJIT_VIEWS, 0, create, 0, nullptr};
  return &plugin;
}
