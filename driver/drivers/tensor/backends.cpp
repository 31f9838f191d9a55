#include "driver/drivers/tensor/backends.hpp"

#include <cmath>
#include <cstring>

#include "driver/drivers/tensor/team.hpp"
#include "driver/drivers/tensor/views.hpp"

namespace benchjit::driver {
namespace {

class JitKernel : public Kernel {
 public:
  JitKernel(const TensorOperation& operation, Operation generated) : generated_(std::move(generated)) {
    for (std::size_t place = 0; place < operation.parameters().size(); ++place) {
      if (!operation.is_argument(place)) continue;
      places_.push_back(place);
      arguments_.push_back({operation.parameters()[place].arg, nullptr});
    }
  }

  std::string impl() const override { return std::string(generated_.impl()); }
  std::size_t scratch_bytes() const override { return generated_.scratch_bytes(); }
  std::vector<std::int64_t> share_starts() const override { return generated_.share_starts(Arg::src); }
  void run(const Buffers& buffers, Caller* caller) override { generated_(arguments(buffers), buffers.scratch, caller); }

  void repeat(const Buffers& buffers, std::int64_t count) override {
    for (const std::span<const Argument> all = arguments(buffers); count > 0; --count) generated_(all, buffers.scratch);
  }

  std::vector<Instructions> code() const override { return each_of(generated_.code(), &Code::instructions); }

 protected:
  virtual std::span<const Argument> arguments(const Buffers& buffers) {
    for (std::size_t i = 0; i < places_.size(); ++i) arguments_[i].address = buffers.tensors[places_[i]];
    return arguments_;
  }

  std::vector<Argument> arguments_;  // The tensors come first.

 private:
  Operation generated_;
  std::vector<std::size_t> places_;
};

class PackingKernel final : public JitKernel {
 public:
  PackingKernel(const TensorOperation& operation, const Matmul& generated)
      : JitKernel(operation, generated), matmul_(generated) {
    arguments_.push_back({Arg::packed_weights, nullptr});
  }

  bool packs_weights() const override { return true; }
  std::size_t packed_bytes() const override { return matmul_.packed_bytes(); }
  void set_weights(const Buffers& buffers) override { matmul_.pack(arguments(buffers), buffers.packed); }

 private:
  std::span<const Argument> arguments(const Buffers& buffers) override {
    arguments_.back().address = buffers.packed;
    return JitKernel::arguments(buffers);
  }

  Matmul matmul_;
};

class ReferenceKernel final : public Kernel {
 public:
  ReferenceKernel(const TensorOperation& operation, const Target& target)
      : oracle_(operation.oracle()),
        copies_(operation),
        threads_(target.threads),
        conventions_{.onnx = target.follows_onnx} {}

  std::string impl() const override { return "ref"; }

  void run(const Buffers& stored, Caller* /*caller*/) override {
    copies_.gather(DenseCopies::Side::inputs, stored);
    const Buffers buffers = copies_.in_place_of(stored);
    for (const reference::Oracle::Output& output : oracle_->outputs()) {
      const reference::Operand& tensor = *output.tensor;
      if (*output.walked == tensor.layout) continue;
      // The reference doesn't visit the padding, which must be zero.
      std::memset(buffers.at(tensor.index), 0, static_cast<std::size_t>(tensor.layout.size()) * bytes_of(tensor.type));
    }
    oracle_->evaluate({.addresses = buffers.tensors.data(), .conventions = conventions_}, team_of(threads_), false,
                      [&](std::size_t output, reference::Walk& walk) { oracle_->write(output, walk); });
    copies_.scatter(DenseCopies::Side::outputs, stored);
  }

 private:
  std::unique_ptr<reference::Oracle> oracle_;
  DenseCopies copies_;
  int threads_;
  reference::Conventions conventions_;
};

// Descriptors that differ only in the sign of a zero compare equal, but their kernels may differ.
bool has_negative_zero(const TensorOperation& operation) {
  const auto any_is = [](auto... values) { return ((values == 0 && std::signbit(values)) || ...); };
  for (const PostOp& post_op : operation.attributes().post_ops) {
    if (const auto* sum = std::get_if<SumPostOp>(&post_op); sum != nullptr && any_is(sum->scale)) return true;
    const auto* function = std::get_if<EltwiseFunction>(&post_op);
    if (function != nullptr && any_is(function->alpha, function->beta)) return true;
  }
  const Signature& own = operation.signature();
  return any_is(own.alpha, own.beta, own.p, own.eps);
}

}  // namespace

std::unique_ptr<Kernel> create_kernel(const TensorOperation& operation, const Target& target, RecentKernels* recent) {
  switch (target.backend.source) {
    case Backend::Source::plugin: return plugin_kernel(operation, target);
    case Backend::Source::function:
      if (target.backend.has_argument_list()) return listed_function_kernel(operation, target);
      return plain_function_kernel(operation, target);
    case Backend::Source::reference: return std::make_unique<ReferenceKernel>(operation, target);
    case Backend::Source::generator: break;
  }
  RecentKernels none;
  return operation.generate({target.isa, target.threads},
                            recent == nullptr || has_negative_zero(operation) ? none : *recent);
}

std::unique_ptr<Kernel> jit_kernel(const TensorOperation& operation, const Operation& generated) {
  return std::make_unique<JitKernel>(operation, generated);
}

std::unique_ptr<Kernel> jit_kernel(const TensorOperation& operation, const Matmul& generated) {
  if (operation.signature().may_pack_weights) return std::make_unique<PackingKernel>(operation, generated);
  return std::make_unique<JitKernel>(operation, generated);
}

}  // namespace benchjit::driver
