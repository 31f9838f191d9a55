// What the drivers of the register toolkit have in common: two backends, and problems that are plain values.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "driver/model/driver.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Runs generated code for `jit` and the scalar model for `ref`, and declines any other backend.
class ToolkitTrial : public Trial {
 public:
  std::unique_ptr<Kernel> create(const Target& target) override;

  virtual std::unique_ptr<Kernel> generate(Isa isa) const = 0;
  // Writes the outputs that a kernel for this ISA should.
  virtual void model(Isa isa, const Buffers& buffers) const = 0;
};

// `Spec` has describe() and work(), and a `SpecTrial` is made from it and a TrialContext.
template <class Spec, class SpecTrial>
class ToolkitProblem final : public Problem {
 public:
  explicit ToolkitProblem(Spec spec) : spec_(std::move(spec)) {}

  Description describe() const override { return spec_.describe(); }
  std::uint64_t work() const override { return spec_.work(); }
  std::unique_ptr<Trial> start(TrialContext& context) const override {
    return std::make_unique<SpecTrial>(spec_, context);
  }

 private:
  Spec spec_;
};

}  // namespace benchjit::driver
