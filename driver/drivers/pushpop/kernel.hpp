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

// Saves and restores registers. This base class is the `list` style, and the other styles override it.
class Saver {
 public:
  explicit Saver(emit::Generator& generator) : g_(generator) {}
  virtual ~Saver() = default;

  virtual void push(const emit::RegisterList& registers) { g_.push(registers); }
  virtual void pop(const emit::RegisterList& registers) { g_.pop(registers); }
  virtual void call(const emit::Call& call, const emit::RegisterList& live) { emit::call_function(g_, call, live); }

  // If false, the program starts with rsp as it was on entry, modulo 64.
  virtual bool aligns_stack() const { return true; }

 protected:
  emit::Generator& g_;
};

std::unique_ptr<Saver> make_saver(Style style, emit::Generator& generator);

// A call to a function that destroys every register of this ISA that its ABI permits. The Win64 one uses the compiler's
// `ms_abi`, so it doesn't depend on the toolkit's table of that ABI.
emit::Call destructive_call(emit::Abi abi, Isa isa);

// Returns and clears this thread's record of a misaligned call: `rsp` modulo 16 at that call, or 0 if there was none.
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
