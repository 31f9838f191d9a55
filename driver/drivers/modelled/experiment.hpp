// An experiment is a generated function that runs a few instructions in one of two ways. The *watched* run, for
// checking, loads every register from a tensor, runs them once, and stores every register. The other, for timing, runs
// many *rounds* of them in a bare loop.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "benchjit/emit/generator.hpp"
#include "benchjit/isa.hpp"
#include "driver/model/findings.hpp"
#include "driver/model/trial.hpp"
#include "reference/machine.hpp"

namespace benchjit::driver {

constexpr reference::RegisterFile register_file(Isa isa) {
  return {info(isa).vector_registers, info(isa).vector_bytes, info(isa).opmask_registers};
}

// The whole machine's state.
inline Tensor state_tensor(std::string_view name, int file_id, Role role) {
  return {std::string(name), file_id, role, sizeof(reference::MachineState), alignof(reference::MachineState)};
}

// Random bits. Each flag is set in one pass and clear in the next.
void fill_state(const Pass& pass, reference::MachineState& state);

// Writes the model's state, with zero for any word whose value doesn't matter.
void write_state(const reference::Machine& model, reference::MachineState& state);

void verify_state(const reference::Machine& model, const reference::MachineState& before,
                  const reference::MachineState& after, Findings& findings);

struct ExperimentArguments {
  std::array<void*, max_tensors> tensors;
  std::int64_t rounds;  // Zero for the watched run.
};

struct Experiment {
  std::size_t state_before;  // Indices of the two state tensors.
  std::size_t state_after;
  // Registers that the generator needs, so they aren't loaded or stored.
  std::span<const reference::Register> spared{};
  std::optional<Xbyak::Reg64> counter;  // A register that rounds leave alone. Without one, they are counted in memory.
  std::function<void()> watched;
  std::function<void()> before_rounds{};
  std::function<void()> round;
};

Xbyak::Reg to_xbyak(const reference::Register& reg);

// One plain move of a register of any kind.
void load_register(emit::Generator& g, const Xbyak::Reg& reg, const Xbyak::Address& from);
void store_register(emit::Generator& g, const Xbyak::Address& to, const Xbyak::Reg& reg);

inline Xbyak::RegExp tensor_address(const emit::Gpr& arguments, std::size_t tensor) {
  return arguments + offsetof(ExperimentArguments, tensors) + tensor * sizeof(void*);
}

// The register `arguments` is overwritten before the experiment's own code runs.
void emit_experiment(emit::Generator& generator, const emit::Gpr& arguments, const Experiment& experiment);

class ExperimentKernel : public Kernel {
 public:
  // `stack_alignment` is `rsp` modulo 64 on entry, where no Caller decides it.
  ExperimentKernel(Code code, std::string impl, int stack_alignment)
      : code_(std::move(code)), impl_(std::move(impl)), stack_alignment_(stack_alignment) {}

  std::string impl() const override { return impl_; }
  std::vector<Instructions> code() const override { return {code_.instructions()}; }
  void run(const Buffers& buffers, Caller* caller) override;
  void repeat(const Buffers& buffers, std::int64_t count) override { call({buffers.tensors, count}, nullptr); }

 protected:
  // The watched part of run().
  virtual void watch(const Buffers& buffers, Caller* caller) { call({buffers.tensors, 0}, caller); }
  void call(const ExperimentArguments& arguments, Caller* caller) const;

 private:
  Code code_;
  std::string impl_;
  int stack_alignment_;
};

}  // namespace benchjit::driver
