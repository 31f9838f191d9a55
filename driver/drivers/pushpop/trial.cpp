#include "driver/drivers/pushpop/trial.hpp"

#include <fmt/format.h>

#include "driver/drivers/modelled/experiment.hpp"
#include "driver/drivers/modelled/machine_state.hpp"
#include "driver/drivers/pushpop/callee.hpp"
#include "driver/drivers/pushpop/kernel.hpp"

namespace benchjit::driver {

using reference::MachineState;

std::uint64_t PushpopSpec::work() const {
  return sizeof(MachineState) * (2 + sets->frames.size() + static_cast<std::size_t>(sets->random_steps));
}

std::vector<Tensor> PushpopTrial::tensors() const {
  return {state_tensor("registers", 1, Role::input), state_tensor("registers_after", 17, Role::output)};
}

std::unique_ptr<Kernel> PushpopTrial::create(const Target& target) {
  const reference::RegisterFile file = register_file(target.isa);
  for (const RegisterSet& frame : spec_.sets->frames) {
    for (const reference::Register& reg : frame.on(file)) {
      if (!file.has(reg)) throw Declined(fmt::format("{} has no {}", name(target.isa), register_name(reg)));
    }
  }
  programs_[target.isa] = make_program(*spec_.sets, spec_.body, file, seed_);
  return ModelledTrial::create(target);
}

std::unique_ptr<Kernel> PushpopTrial::generate(Isa isa) const {
  emit::Generator generator(isa);
  return std::make_unique<ExperimentKernel>(generate_pushpop(generator, *saver(generator), programs_.at(isa)),
                                            std::string(name_in(style_names, spec_.style)), spec_.stack_alignment);
}

void PushpopTrial::model(Isa isa, const Buffers& buffers) const {
  write_state(expected(isa, buffers), *buffers.at<MachineState>(pushpop_after));
}

void PushpopTrial::fill(const Pass& pass, const Buffers& buffers) {
  fill_state(pass, *buffers.at<MachineState>(pushpop_before));
  take_call_misalignment();  // One that no check collected belongs to an earlier kernel.
}

void PushpopTrial::verify(const Pass& /*pass*/, const Target& target, const Buffers& buffers, Findings& findings) {
  verify_state(expected(target.isa, buffers), *buffers.at<MachineState>(pushpop_before),
               *buffers.at<MachineState>(pushpop_after), findings);
  if (const unsigned excess = take_call_misalignment(); excess != 0) {
    findings.add_violation(ViolationKind::abi, fmt::format("rsp was {} past a multiple of 16 at a call", excess));
  }
}

reference::Machine PushpopTrial::expected(Isa isa, const Buffers& buffers) const {
  reference::Machine machine(register_file(isa), *buffers.at<MachineState>(pushpop_before));
  machine.run(programs_.at(isa));
  if (spec_.style == Style::naive) machine.forget_flags();
  return machine;
}

}  // namespace benchjit::driver
