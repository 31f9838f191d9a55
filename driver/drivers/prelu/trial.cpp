// Joins the parts that run a PReLU problem.
#include "driver/drivers/prelu/backends.hpp"
#include "driver/drivers/prelu/data.hpp"
#include "driver/drivers/prelu/problem.hpp"
#include "driver/drivers/prelu/verifier.hpp"

namespace benchjit::driver {
namespace {

class PreluTrial final : public Trial {
 public:
  PreluTrial(const PreluProblem& problem, ValuePools& values)
      : tensors_(problem), values_(values), verifier_(tensors_) {}

  std::vector<Tensor> tensors() const override { return tensors_.list(); }
  int passes() const override { return prelu_passes(tensors_); }
  std::size_t working_bytes() const override { return verifier_.working_bytes(); }
  std::size_t memo_bytes() const override { return verifier_.memo_bytes(); }
  std::unique_ptr<Kernel> create(const Target& target) override { return create_prelu_kernel(tensors_, target); }

  void fill(const Pass& pass, const Buffers& buffers) override {
    fill_prelu_inputs(tensors_, pass, values_, buffers);
    verifier_.inputs_changed();
  }

  void verify(const Pass& pass, const Target& /*target*/, const Buffers& buffers, Findings& findings) override {
    verifier_.verify(pass, buffers, findings);
  }

 private:
  PreluTensors tensors_;
  ValuePools& values_;
  PreluVerifier verifier_;
};

}  // namespace

std::unique_ptr<Trial> PreluProblem::start(TrialContext& context) const {
  return std::make_unique<PreluTrial>(*this, context.values);
}

}  // namespace benchjit::driver
