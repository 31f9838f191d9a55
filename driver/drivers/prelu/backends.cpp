#include "driver/drivers/prelu/backends.hpp"

#include <omp.h>

#include <cstring>

#include "benchjit/cpu.hpp"
#include "driver/drivers/prelu/sweep.hpp"
#include "driver/harness/plugin.hpp"

namespace benchjit::driver {
namespace {

class JitPrelu final : public Kernel {
 public:
  JitPrelu(const PreluTensors& tensors, const Target& target)
      : tensors_(tensors), prelu_(tensors.desc, {target.isa, target.threads}) {}

  std::string impl() const override { return std::string(prelu_.impl()); }
  std::size_t scratch_bytes() const override { return prelu_.scratch_bytes(); }
  void run(const Buffers& buffers, Caller* caller) override { prelu_(tensors_.arguments(buffers), caller); }

  void repeat(const Buffers& buffers, std::int64_t count) override {
    for (const PreluArgs arguments = tensors_.arguments(buffers); count > 0; --count) prelu_(arguments);
  }

  std::vector<Instructions> code() const override {
    std::vector<Instructions> functions;
    for (const Code* function : prelu_.code()) functions.push_back(function->instructions());
    return functions;
  }

 private:
  const PreluTensors& tensors_;
  Prelu prelu_;
};

class ReferencePrelu final : public Kernel {
 public:
  ReferencePrelu(const PreluTensors& tensors, int threads) : tensors_(tensors), sweep_(tensors, threads) {}

  std::string impl() const override { return "ref"; }

  void run(const Buffers& buffers, Caller* /*caller*/) override {
    const reference::PreluInputs inputs = tensors_.inputs(buffers);
    const reference::Type weights_type = tensors_.truth.weights_type;
    std::byte* gradients = buffers.at(PreluTensors::diff_weights);
    const auto apply = [&](reference::Prelu& at_strip) {
      const std::size_t offset = at_strip.strips().start() * reference::bytes_of(tensors_.truth.src_type);
      at_strip.apply(inputs, buffers.at(PreluTensors::output) + offset);
    };
    if (!tensors_.backward()) return sweep_.for_each_strip(apply);
    if (tensors_.has_sums()) {
      std::size_t offset = 0;
      for (const reference::Sum& sum : sweep_.sum_terms(inputs, apply)) {
        reference::Number::rounded(weights_type, sum.value()).store(gradients, offset++);
      }
      return;
    }
    std::memset(gradients, 0, tensors_.bytes_of(PreluTensors::weights));
    sweep_.for_each_strip([&](reference::Prelu& at_strip) {
      reference::StripValues rounded;
      reference::round_all(at_strip.terms(inputs).values.data(), at_strip.strips().size(), weights_type,
                           rounded.data());
      at_strip.strips().scatter(rounded.data(), gradients, reference::bytes_of(weights_type));
      apply(at_strip);
    });
  }

 private:
  const PreluTensors& tensors_;
  PreluSweep sweep_;
};

// Keeps what a benchjit_tensor points to.
class PluginTensor {
 public:
  PluginTensor(const TensorDesc& tensor, std::size_t bytes) {
    static_assert(static_cast<int>(DataType::s64) == BENCHJIT_S64 && static_cast<int>(DataType::u8) == BENCHJIT_U8);
    for (const Block& block : tensor.layout.blocks) blocks_.push_back({block.dim, block.size});
    tensor_ = {static_cast<benchjit_type>(tensor.type),
               tensor.dims.size(),
               tensor.dims.data(),
               tensor.layout.order.data(),
               blocks_.size(),
               blocks_.data(),
               bytes};
  }

  const benchjit_tensor* get() const { return &tensor_; }

 private:
  std::vector<benchjit_block> blocks_;
  benchjit_tensor tensor_{};
};

benchjit_direction plugin_direction(Propagation propagation) {
  if (propagation == Propagation::backward) return BENCHJIT_BACKWARD;
  return propagation == Propagation::forward_training ? BENCHJIT_FORWARD_TRAINING : BENCHJIT_FORWARD_INFERENCE;
}

class PluginPrelu final : public Kernel {
 public:
  PluginPrelu(const PreluTensors& tensors, const Target& target) : tensors_(tensors), threads_(target.threads) {
    const PluginTensor src(tensors.desc.src, tensors.bytes_of(PreluTensors::src));
    const PluginTensor weights(tensors.desc.weights, tensors.bytes_of(PreluTensors::weights));
    const std::string isa(name(target.isa));
    const benchjit_problem problem{plugin_direction(tensors.propagation),
                                   src.get(),
                                   weights.get(),
                                   tensors.in_place ? 1 : 0,
                                   threads_,
                                   isa.c_str(),
                                   target.isa == host_isa() ? 1 : 0,
                                   BENCHJIT_DRIVER_PRELU,
                                   "",
                                   0,
                                   0,
                                   0,
                                   0,
                                   0,
                                   0,
                                   0,
                                   nullptr,
                                   0,
                                   nullptr};
    omp_set_num_threads(threads_);
    const char* refusal = target.plugin->table().create(&problem, &kernel_);
    if (kernel_.isa != nullptr) isa_ = kernel_.isa;
    if (refusal != nullptr) throw Declined(refusal, isa_);
    if (kernel_.run == nullptr) throw std::runtime_error("the plugin's `create` set no `run`");
    impl_ = kernel_.impl != nullptr ? kernel_.impl : "plugin";
  }

  PluginPrelu(const PluginPrelu&) = delete;
  PluginPrelu& operator=(const PluginPrelu&) = delete;

  ~PluginPrelu() override {
    if (kernel_.destroy != nullptr) kernel_.destroy(kernel_.state);
  }

  std::string impl() const override { return impl_; }
  std::optional<std::string> isa_used() const override { return isa_; }
  std::size_t scratch_bytes() const override { return kernel_.scratch_bytes; }

  std::vector<Instructions> code() const override {
    if (kernel_.code == nullptr) return {};
    return {Instructions(static_cast<const std::uint8_t*>(kernel_.code), kernel_.code_bytes)};
  }

  void inputs_changed(const Buffers& buffers) override {
    const benchjit_call call = prepare(buffers);
    if (kernel_.set_weights != nullptr) kernel_.set_weights(&call);
  }

  void run(const Buffers& buffers, Caller* caller) override {
    const benchjit_call call = prepare(buffers);
    caller != nullptr ? caller->call(reinterpret_cast<Entry>(kernel_.run), &call) : kernel_.run(&call);
  }

  void repeat(const Buffers& buffers, std::int64_t count) override {
    for (const benchjit_call call = prepare(buffers); count > 0; --count) kernel_.run(&call);
  }

 private:
  benchjit_call prepare(const Buffers& buffers) const {
    omp_set_num_threads(threads_);
    const PreluArgs args = tensors_.arguments(buffers);
    return {kernel_.state, args.src,          args.weights, args.dst, args.diff_dst,
            args.diff_src, args.diff_weights, args.scratch, nullptr};
  }

  const PreluTensors& tensors_;
  int threads_;
  benchjit_kernel kernel_{};
  std::string impl_;
  std::optional<std::string> isa_;
};

}  // namespace

std::unique_ptr<Kernel> create_prelu_kernel(const PreluTensors& tensors, const Target& target) {
  if (target.plugin != nullptr) return std::make_unique<PluginPrelu>(tensors, target);
  if (target.backend.kind == Backend::Kind::ref) return std::make_unique<ReferencePrelu>(tensors, target.threads);
  return std::make_unique<JitPrelu>(tensors, target);
}

}  // namespace benchjit::driver
