#include "driver/drivers/modelled/modelled_trial.hpp"

namespace benchjit::driver {
namespace {

class ModelKernel final : public Kernel {
 public:
  ModelKernel(const ModelledTrial& trial, Isa isa) : trial_(trial), isa_(isa) {}

  std::string impl() const override { return "ref"; }
  void run(const Buffers& buffers, Caller* /*caller*/) override { trial_.model(isa_, buffers); }

 private:
  const ModelledTrial& trial_;
  Isa isa_;
};

}  // namespace

std::unique_ptr<Kernel> ModelledTrial::create(const Target& target) {
  if (target.backend.source == Backend::Source::generator) return generate(target.isa);
  if (target.backend.source == Backend::Source::reference) return std::make_unique<ModelKernel>(*this, target.isa);
  throw Declined("peers and plugins run only tensor operations");
}

}  // namespace benchjit::driver
