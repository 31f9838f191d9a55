// The data and the checks of one problem of --simd.
#pragma once

#include "driver/drivers/modelled/modelled_trial.hpp"
#include "driver/drivers/simd/plan.hpp"

namespace benchjit::driver {

class SimdTrial final : public ModelledTrial {
 public:
  SimdTrial(const SimdSpec& spec, const TrialContext& context)
      : spec_(spec), seed_(context.seed), values_(context.values) {}

  std::vector<Tensor> tensors() const override;
  std::unique_ptr<Kernel> generate(Isa isa) const override;
  void model(Isa isa, const Buffers& buffers) const override;
  void fill(const Pass& pass, const Buffers& buffers) override;
  void verify(const Pass& pass, const Target& target, const Buffers& buffers, Findings& findings) override;
  bool streams_tensors() const override { return false; }

 private:
  SimdSpec spec_;
  std::uint64_t seed_;
  ValuePools& values_;
};

}  // namespace benchjit::driver
