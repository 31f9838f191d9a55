// The base for a trial that takes its right answers from a scalar model of its own, as --pushpop, --simd and --tail do.
#pragma once

#include <memory>

#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Runs generated code for `jit` and the scalar model for `ref`, and declines any other backend.
class ModelledTrial : public Trial {
 public:
  std::unique_ptr<Kernel> create(const Target& target) override {
    if (target.backend.source == Backend::Source::generator) return generate(target.isa);
    if (target.backend.source == Backend::Source::reference) return std::make_unique<ModelKernel>(*this, target.isa);
    throw Declined("peers and plugins run only tensor operations");
  }

  virtual std::unique_ptr<Kernel> generate(Isa isa) const = 0;
  // Writes the outputs that a kernel for this ISA should.
  virtual void model(Isa isa, const Buffers& buffers) const = 0;

 private:
  class ModelKernel final : public Kernel {
   public:
    ModelKernel(const ModelledTrial& trial, Isa isa) : trial_(trial), isa_(isa) {}
    std::string impl() const override { return "ref"; }
    void run(const Buffers& buffers, Caller* /*caller*/) override { trial_.model(isa_, buffers); }

   private:
    const ModelledTrial& trial_;
    Isa isa_;
  };
};

}  // namespace benchjit::driver
