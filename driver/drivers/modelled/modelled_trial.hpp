// The trial of a driver whose truth is a scalar model of its own, as those of --pushpop, --simd and --tail are.
#pragma once

#include <memory>

#include "driver/model/trial.hpp"

namespace benchjit::driver {

// Runs generated code for `jit` and the scalar model for `ref`, and declines any other backend.
class ModelledTrial : public Trial {
 public:
  std::unique_ptr<Kernel> create(const Target& target) override;

  virtual std::unique_ptr<Kernel> generate(Isa isa) const = 0;
  // Writes the outputs that a kernel for this ISA should.
  virtual void model(Isa isa, const Buffers& buffers) const = 0;
};

}  // namespace benchjit::driver
