// The stack of a generated function: its frame, and push and pop for every kind of register.
#pragma once

#include <xbyak/xbyak.h>

#include <cstddef>
#include <exception>
#include <span>
#include <vector>

namespace benchjit::emit {

class Generator;
class StackScope;

// Any mix of xmm, ymm, zmm, opmask and 64-bit general registers.
using RegisterList = std::vector<Xbyak::Reg>;

// Knows where rsp is at every point of the code, so a push and its pop must lie on the same paths through it. Nothing
// here changes flags or stores below rsp. Misuse throws std::logic_error while generating.
class Stack {
 public:
  explicit Stack(Generator& generator) : generator_(generator) {}

  // Saves the callee-saved registers and aligns rsp to 64.
  void enter();
  // Undoes enter(). Everything pushed must have been popped.
  void leave();

  // Each register gets a slot aligned to its size, and rsp moves once for all the vectors and opmasks.
  void push(std::span<const Xbyak::Reg> registers);
  // The registers pushed last, named in the order in which they were pushed.
  void pop(std::span<const Xbyak::Reg> registers);

  // How far rsp is below the aligned address that enter() gave it.
  int depth() const { return depth_; }

 private:
  friend class StackScope;

  struct Slot {
    Xbyak::Reg reg;  // None for an area.
    int depth;
    int reach;                          // The greatest depth of this slot and those before it.
    const StackScope* scope = nullptr;  // The one that will pop it, if any.
  };

  void require_frame() const;
  void lay_out(std::span<Slot> added) const;
  void reserve(int bytes, int alignment);
  void pop_to(std::size_t slots);
  void descend_to(int depth);
  void move_to(int depth);

  Generator& generator_;
  std::vector<Slot> slots_;
  bool entered_ = false;
  int depth_ = 0;
  int touched_ = 0;             // The pages down to this depth exist.
  std::exception_ptr refusal_;  // From a destructor, which can't throw it.
};

// Whatever is put on the stack through this object leaves it when the object dies. If something else is still on top
// then, Generator::end_function() throws.
class StackScope {
 public:
  explicit StackScope(Stack& stack) : stack_(stack), first_slot_(stack.slots_.size()) {}
  // The scope guard: pushes now, and pops at its end.
  StackScope(Stack& stack, const RegisterList& registers) : StackScope(stack) { push(registers); }
  StackScope(const StackScope&) = delete;
  StackScope& operator=(const StackScope&) = delete;
  ~StackScope();

  void push(std::span<const Xbyak::Reg> registers);
  // Leaves rsp at `bytes` of free space, on a multiple of `alignment` (8 to 64).
  void reserve(int bytes, int alignment);

  Stack& stack() const { return stack_; }

 private:
  void own_last(std::size_t slots);

  Stack& stack_;
  std::size_t first_slot_;
  std::size_t slots_ = 0;
};

// Local variables, aligned to 64, for as long as this object lives.
class StackArea {
 public:
  StackArea(Stack& stack, int bytes);

  // Valid until rsp next moves.
  Xbyak::RegExp at(int offset) const;

 private:
  StackScope scope_;
  int depth_;
};

}  // namespace benchjit::emit
