// Offers a tensor operation to a plugin, and calls its kernel.
#include <omp.h>

#include <deque>

#include "driver/drivers/tensor/backends.hpp"
#include "driver/harness/plugin.hpp"

namespace benchjit::driver {
namespace {

benchjit_type plugin_type(DataType type) {
  static_assert(static_cast<int>(DataType::u8) == BENCHJIT_U8 &&
                static_cast<int>(DataType::f8_e4m3) == BENCHJIT_F8_E4M3 &&
                static_cast<int>(DataType::u4) == BENCHJIT_U4);
  return static_cast<benchjit_type>(type);
}

benchjit_direction plugin_direction(Propagation propagation) {
  if (is_backward(propagation)) return BENCHJIT_BACKWARD;
  return propagation == Propagation::forward_training ? BENCHJIT_FORWARD_TRAINING : BENCHJIT_FORWARD_INFERENCE;
}

// The algorithms' names are whole literals, and so end in a zero.
benchjit_post_op plugin_post_op(const PostOp& post_op, DataType dst) {
  benchjit_post_op described{BENCHJIT_POST_OP_PRELU, "", 0, 0, 1, 0, plugin_type(dst)};
  if (const auto* sum = std::get_if<SumPostOp>(&post_op)) {
    described.kind = BENCHJIT_POST_OP_SUM;
    described.scale = sum->scale;
    described.zero_point = sum->zero_point;
    described.type = plugin_type(sum->type.value_or(dst));
  } else if (const auto* function = std::get_if<EltwiseFunction>(&post_op)) {
    described.kind = BENCHJIT_POST_OP_ELTWISE;
    described.algorithm = name(function->algorithm).data();
    described.alpha = function->alpha;
    described.beta = function->beta;
  } else if (const auto* binary = std::get_if<BinaryPostOp>(&post_op)) {
    described.kind = BENCHJIT_POST_OP_BINARY;
    described.algorithm = name(binary->algorithm).data();
  }
  return described;
}

// Keeps what a benchjit_problem points to.
class PluginProblem {
 public:
  PluginProblem(const TensorOperation& operation, std::span<const std::size_t> places, const Target& target)
      : isa_(name(target.isa)), algorithm_(operation.signature().algorithm), fpmath_(operation.signature().fpmath) {
    for (const std::size_t place : places) add_argument(operation.parameters()[place]);
    for (const PostOp& post_op : operation.attributes().post_ops) {
      post_ops_.push_back(plugin_post_op(post_op, operation.desc_of(Arg::dst).type));
    }
    const Signature& signature = operation.signature();
    problem_.direction = plugin_direction(operation.propagation());
    problem_.in_place = operation.in_place() ? 1 : 0;
    problem_.threads = target.threads;
    problem_.isa = isa_.c_str();
    problem_.isa_is_native = target.may_exceed_isa ? 1 : 0;
    problem_.driver = signature.driver;
    problem_.algorithm = algorithm_.c_str();
    problem_.alpha = signature.alpha;
    problem_.beta = signature.beta;
    problem_.p = signature.p;
    problem_.eps = signature.eps;
    problem_.axis = signature.axis;
    problem_.flags = signature.flags;
    problem_.may_pack_weights = signature.may_pack_weights ? 1 : 0;
    problem_.fpmath = fpmath_.c_str();
    problem_.dynamic_quant = signature.dynamic_quant;
    problem_.argument_count = arguments_.size();
    problem_.arguments = arguments_.data();
    problem_.post_op_count = post_ops_.size();
    problem_.post_ops = post_ops_.data();
  }

  const benchjit_problem* get() const { return &problem_; }

 private:
  void add_argument(const Parameter& parameter) {
    const TensorDesc& desc = parameter.desc;
    std::vector<benchjit_block>& blocks = blocks_.emplace_back();
    for (const Block& block : desc.layout.blocks) blocks.push_back({block.dim, block.size});
    const benchjit_tensor* tensor = &tensors_.emplace_back(
        benchjit_tensor{plugin_type(parameter.stored_type), desc.dims.size(), desc.dims.data(),
                        desc.layout.order.data(), blocks.size(), blocks.data(), parameter.stored_bytes(),
                        parameter.mask, parameter.strides.empty() ? nullptr : parameter.strides.data()});
    arguments_.push_back({static_cast<int>(parameter.arg), parameter.role == Role::output ? 1 : 0, tensor});
    if (parameter.arg == Arg::src) problem_.src = tensor;
    if (parameter.arg == Arg::weights) problem_.weights = tensor;
    if (parameter.arg == Arg::diff_dst || (parameter.arg == Arg::dst && problem_.dst == nullptr)) problem_.dst = tensor;
  }

  std::string isa_;
  std::string algorithm_;
  std::string fpmath_;
  std::deque<std::vector<benchjit_block>> blocks_;
  std::deque<benchjit_tensor> tensors_;
  std::vector<benchjit_argument> arguments_;
  std::vector<benchjit_post_op> post_ops_;
  benchjit_problem problem_{};
};

class PluginKernel final : public Kernel {
 public:
  PluginKernel(const TensorOperation& operation, const Target& target)
      : operation_(operation), threads_(target.threads) {
    omp_set_num_threads(threads_);
    for (std::size_t place = 0; place < operation.parameters().size(); ++place) {
      if (operation.is_argument(place)) places_.push_back(place);
    }
    const PluginProblem problem(operation, places_, target);
    const char* refusal = target.plugin->table().create(problem.get(), &kernel_);
    if (kernel_.isa != nullptr) isa_ = kernel_.isa;
    if (refusal != nullptr) throw Declined(refusal, isa_);
    if (kernel_.run == nullptr) throw std::runtime_error("the plugin's `create` set no `run`");
    impl_ = kernel_.impl != nullptr ? kernel_.impl : "plugin";
  }

  PluginKernel(const PluginKernel&) = delete;
  PluginKernel& operator=(const PluginKernel&) = delete;

  ~PluginKernel() override {
    if (kernel_.destroy != nullptr) kernel_.destroy(kernel_.state);
  }

  std::string impl() const override { return impl_; }
  std::optional<std::string> isa_used() const override { return isa_; }
  std::size_t scratch_bytes() const override { return kernel_.scratch_bytes; }
  std::size_t packed_bytes() const override { return kernel_.packed_bytes; }

  std::vector<Instructions> code() const override {
    if (kernel_.code == nullptr) return {};
    return {Instructions(static_cast<const std::uint8_t*>(kernel_.code), kernel_.code_bytes)};
  }

  bool packs_weights() const override {
    return kernel_.set_weights != nullptr && operation_.signature().may_pack_weights;
  }

  void set_weights(const Buffers& buffers) override {
    const benchjit_call call = prepare(buffers);
    kernel_.set_weights(&call);
  }

  void run(const Buffers& buffers, Caller* caller) override {
    const benchjit_call call = prepare(buffers);
    if (packs_in_each_call()) kernel_.set_weights(&call);
    if (caller == nullptr) return kernel_.run(&call);
    caller->call(reinterpret_cast<Entry>(kernel_.run), &call);
  }

  void repeat(const Buffers& buffers, std::int64_t count) override {
    const benchjit_call call = prepare(buffers);
    for (const bool packs = packs_in_each_call(); count > 0; --count) {
      if (packs) kernel_.set_weights(&call);
      kernel_.run(&call);
    }
  }

 private:
  bool packs_in_each_call() const { return kernel_.set_weights != nullptr && !packs_weights(); }

  benchjit_call prepare(const Buffers& buffers) {
    omp_set_num_threads(threads_);
    benchjit_call call{};
    call.state = kernel_.state;
    call.scratch = buffers.scratch;
    call.packed = buffers.packed;
    call.addresses = addresses_.data();
    for (std::size_t i = 0; i < places_.size(); ++i) {
      void* const address = addresses_[i] = buffers.tensors[places_[i]];
      switch (operation_.parameters()[places_[i]].arg) {
        case Arg::src: call.src = address; break;
        case Arg::weights: call.weights = address; break;
        case Arg::dst: call.dst = address; break;
        case Arg::diff_dst: call.diff_dst = address; break;
        case Arg::diff_src: call.diff_src = address; break;
        case Arg::diff_weights: call.diff_weights = address; break;
        default: break;
      }
    }
    return call;
  }

  const TensorOperation& operation_;
  int threads_;
  benchjit_kernel kernel_{};
  std::string impl_;
  std::optional<std::string> isa_;
  std::vector<std::size_t> places_;
  std::array<void*, max_tensors> addresses_{};
};

bool has_eight_bit_floats(const TensorOperation& operation) {
  return std::ranges::any_of(operation.parameters(), [](const Parameter& parameter) {
    return is_floating(parameter.desc.type) && bytes_of(parameter.desc.type) == 1;
  });
}

}  // namespace

std::unique_ptr<Kernel> plugin_kernel(const TensorOperation& operation, const Target& target) {
  // A plugin from before the flag knows neither the other drivers nor these types, and might not decline them.
  if ((target.plugin->table().flags & BENCHJIT_EVERY_DRIVER) == 0) {
    if (operation.signature().driver != benchjit_driver_kind{}) {
      throw Declined("this driver is offered only to plugins that set BENCHJIT_EVERY_DRIVER");
    }
    if (has_eight_bit_floats(operation)) {
      throw Declined("8-bit floats are offered only to plugins that set BENCHJIT_EVERY_DRIVER");
    }
  }
  if (operation.has_views() && (target.plugin->table().flags & BENCHJIT_VIEWS) == 0) {
    throw Declined("strides with gaps are offered only to plugins that set BENCHJIT_VIEWS");
  }
  return std::make_unique<PluginKernel>(operation, target);
}

}  // namespace benchjit::driver
