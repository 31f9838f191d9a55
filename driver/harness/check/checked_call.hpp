// Calls a function and sees whether it kept the System V ABI.
#pragma once

#include <mutex>

#include "benchjit/code.hpp"
#include "driver/model/findings.hpp"

namespace benchjit::driver {

// Enters with junk in every register that holds no argument. Afterwards it looks at the callee-saved registers, the
// stack pointer, the caller's stack, MXCSR, the x87 state, the direction flag and the vectors' upper halves, and puts
// them right. Many threads may call through one at once.
class CheckedCaller final : public Caller {
 public:
  // `stack_alignment` is `rsp` modulo 64 on entry: 8, 24, 40 or 56.
  CheckedCaller(int stack_alignment, Findings& findings) : stack_alignment_(stack_alignment), findings_(findings) {}

  void call(Entry entry, const void* arguments) override;

 private:
  void report(const std::string& detail);

  int stack_alignment_;
  Findings& findings_;
  std::mutex mutex_;
};

// For timing: checks nothing.
void call_with_stack_alignment(Entry entry, const void* arguments, int stack_alignment);

// Whether this CPU tells if the upper halves of the vector registers are in use.
bool can_see_dirty_upper_halves();

}  // namespace benchjit::driver
