#include "onednn/description.hpp"

#include "peer_support.hpp"

namespace onednn {
namespace {

class Description {
 public:
  Description(const benchjit_problem& problem, const dnnl::engine& engine) : problem_(problem), engine_(engine) {}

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
      case BENCHJIT_DRIVER_LNORM: return lnorm();
      case BENCHJIT_DRIVER_MATMUL: return matmul();
    }
    throw std::invalid_argument("the oneDNN peer doesn't know this driver");
  }

 private:
  bool has(int arg) const { return benchjit_find_argument(&problem_, arg) >= 0; }
  const benchjit_tensor& tensor(int arg) const {
    return *problem_.arguments[benchjit_find_argument(&problem_, arg)].tensor;
  }
  memory::desc at(int arg) const { return describe_argument(problem_, arg); }
  // oneDNN chooses its kernel by the mask, so pass the mask that the user wrote, as benchdnn does.
  int mask_of(int arg) const { return static_cast<int>(tensor(arg).mask); }
  bool backward() const { return problem_.direction == BENCHJIT_BACKWARD; }

  // A backward problem needs this too, for the forward primitive that oneDNN wants as a hint.
  dnnl::prop_kind forward_kind() const {
    return problem_.direction == BENCHJIT_FORWARD_INFERENCE ? dnnl::prop_kind::forward_inference
                                                            : dnnl::prop_kind::forward_training;
  }
  memory::desc src() const { return at(backward() ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC); }
  memory::desc dst() const { return at(backward() ? DNNL_ARG_DIFF_DST : DNNL_ARG_DST); }

  // How many of `arg`'s elements share one of `values`, along each of its last two dimensions. Empty without groups.
  memory::dims groups_of(int values, int arg) const {
    if (problem_.driver != BENCHJIT_DRIVER_MATMUL) return {};
    const benchjit_tensor& whole = tensor(arg);
    memory::dims groups;
    for (std::size_t dim = whole.rank - 2; dim < whole.rank; ++dim) {
      const bool varies = (mask_of(values) >> dim & 1) != 0 && whole.dims[dim] != 0;
      groups.push_back(varies ? whole.dims[dim] / tensor(values).dims[dim] : 1);
    }
    return groups == memory::dims{1, 1} ? memory::dims{} : groups;
  }

  dnnl::primitive_attr attributes() const {
    dnnl::primitive_attr attributes;
    for (const int arg : {DNNL_ARG_SRC, DNNL_ARG_SRC_1, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}) {
      if (const int scales = BENCHJIT_ARG_SCALES + arg; has(scales)) {
        attributes.set_scales(arg, mask_of(scales), groups_of(scales, arg), data_type_of(tensor(scales).type));
      }
      if (const int points = BENCHJIT_ARG_ZERO_POINTS + arg; has(points)) {
        attributes.set_zero_points(arg, mask_of(points), groups_of(points, arg), data_type_of(tensor(points).type));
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

  dnnl::primitive_desc_base matmul() const {
    dnnl::primitive_attr all = attributes();
    // oneDNN takes integer weights with a floating source only when it is told to convert them.
    all.set_fpmath_mode(fpmath_mode_of(problem_.fpmath),
                        peer::is_integer(problem_.weights->type) && !peer::is_integer(problem_.src->type));
    memory::desc weights = at(DNNL_ARG_WEIGHTS);
    if (problem_.may_pack_weights != 0)
      weights = {weights.get_dims(), weights.get_data_type(), memory::format_tag::any};
    const memory::desc bias = has(DNNL_ARG_BIAS) ? at(DNNL_ARG_BIAS) : memory::desc();
    return dnnl::matmul::primitive_desc(engine_, src(), weights, bias, dst(), all);
  }

  const benchjit_problem& problem_;
  const dnnl::engine& engine_;
};

}  // namespace

// Our tensors all have the problem's rank. oneDNN wants scales, shifts and zero points flat, and the statistics one
// dimension shorter.
memory::desc describe_argument(const benchjit_problem& problem, int arg) {
  const benchjit_tensor& own = *peer::find_tensor(problem, arg);
  const bool is_quantization = arg >= BENCHJIT_ARG_SCALES && arg < BENCHJIT_ARG_POST_OP;
  if (is_quantization || arg == BENCHJIT_ARG_SCALE || arg == BENCHJIT_ARG_SHIFT || arg == BENCHJIT_ARG_DIFF_SCALE ||
      arg == BENCHJIT_ARG_DIFF_SHIFT) {
    const memory::dim count = std::accumulate(own.dims, own.dims + own.rank, memory::dim{1}, std::multiplies());
    return {{count}, data_type_of(own.type), memory::format_tag::a};
  }
  if (arg != BENCHJIT_ARG_MEAN && arg != BENCHJIT_ARG_VARIANCE) return describe(own);
  std::vector<std::size_t> order(own.order, own.order + own.rank);
  benchjit_tensor shorter = own;
  std::erase(order, --shorter.rank);
  shorter.order = order.data();
  return describe(shorter);
}

dnnl::primitive_desc_base describe_primitive(const benchjit_problem& problem, const dnnl::engine& engine) {
  return Description(problem, engine).primitive_desc();
}

}  // namespace onednn
