// Turns a push-and-pop problem into code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "benchjit/emit/calls.hpp"
#include "driver/drivers/pushpop/program.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

enum class Style : std::uint8_t { list, each, scope, naive };

// The `list` style, from which the others differ.
class Saver {
 public:
  explicit Saver(emit::Generator& generator) : g_(generator) {}
  virtual ~Saver() = default;

  virtual void push(const emit::RegisterList& registers) { g_.push(registers); }
  virtual void pop(const emit::RegisterList& registers) { g_.pop(registers); }
  virtual void call(const emit::Call& call, const emit::RegisterList& live) { emit::call_function(g_, call, live); }

  // If not, it starts with rsp as it was on entry, modulo 64.
  virtual bool aligns_stack() const { return true; }

 protected:
  emit::Generator& g_;
};

std::unique_ptr<Saver> make_saver(Style style, emit::Generator& generator);

// Of a function that destroys all that its ABI lets it, among this ISA's registers. The Win64 one is the compiler's own
// `ms_abi`, which shares no table with ours.
emit::Call destructive_call(emit::Abi abi, Isa isa);

// Since this thread last asked: `rsp` modulo 16 at a call where that was not 0, or else 0.
unsigned take_call_misalignment();

inline constexpr std::size_t pushpop_before = 0;
inline constexpr std::size_t pushpop_after = 1;

// An experiment (driver/drivers/modelled/experiment.hpp) between those two tensors. `saver` emits into `generator`.
Code generate_pushpop(emit::Generator& generator, Saver& saver, const reference::Program& program);

struct PushpopSpec {
  std::shared_ptr<const PushpopDescriptor> sets;
  Style style;
  Body body;
  int stack_alignment;
  decltype(&make_saver) saver = make_saver;  // Tests give broken ones.

  std::uint64_t work() const;
  std::unique_ptr<Trial> start(TrialContext& context) const;
};

}  // namespace benchjit::driver
