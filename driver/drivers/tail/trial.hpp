// The data and the checks of one problem of --tail.
#pragma once

#include "driver/drivers/modelled/modelled_trial.hpp"
#include "driver/drivers/tail/spec.hpp"

namespace benchjit::driver {

class TailTrial : public ModelledTrial {
 public:
  TailTrial(const TailSpec& spec, const TrialContext& context) : spec_(spec), values_(context.values) {}

  std::vector<Tensor> tensors() const override;
  std::unique_ptr<Kernel> generate(Isa isa) const override;
  void model(Isa isa, const Buffers& buffers) const override;
  void fill(const Pass& pass, const Buffers& buffers) override;
  void verify(const Pass& pass, const Target& target, const Buffers& buffers, Findings& findings) override;
  int passes() const override { return 4; }
  Data data_of(int pass) const override;

 private:
  TailSpec spec_;
  ValuePools& values_;
};

}  // namespace benchjit::driver
