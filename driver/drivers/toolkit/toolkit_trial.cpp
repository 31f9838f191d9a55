#include "driver/drivers/toolkit/toolkit_trial.hpp"

namespace benchjit::driver {
namespace {

class ModelKernel final : public Kernel {
 public:
  ModelKernel(const ToolkitTrial& trial, Isa isa) : trial_(trial), isa_(isa) {}

  std::string impl() const override { return "ref"; }
  void run(const Buffers& buffers, Caller* /*caller*/) override { trial_.model(isa_, buffers); }

 private:
  const ToolkitTrial& trial_;
  Isa isa_;
};

}  // namespace

std::unique_ptr<Kernel> ToolkitTrial::create(const Target& target) {
  if (target.backend.kind == Backend::Kind::jit) return generate(target.isa);
  if (target.backend.kind == Backend::Kind::ref) return std::make_unique<ModelKernel>(*this, target.isa);
  throw Declined("peers and plugins run only PReLU");
}

}  // namespace benchjit::driver
