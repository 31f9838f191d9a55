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

// Tracks rsp while code is generated, so a push and its pop must lie on the same paths through the code. Nothing here
// changes flags or stores below rsp. Misuse throws std::logic_error while generating.
class Stack {
 public:
  explicit Stack(Generator& generator) : generator_(generator) {}

  // Saves the callee-saved registers and aligns rsp to 64.
  void enter();
  // Undoes enter(). Everything pushed must have been popped.
  void leave();

  // Each register gets a slot aligned to its size, and rsp moves once for all the vectors and opmasks.
  void push(std::span<const Xbyak::Reg> registers);
  // Pops the registers that were pushed last. List them in the order in which they were pushed.
  void pop(std::span<const Xbyak::Reg> registers);

  // How far rsp is below the aligned address that enter() gave it.
  int depth() const { return depth_; }

 private:
  friend class StackScope;

  struct Slot {
    Xbyak::Reg reg;  // Unset for space from reserve().
    int depth;
    int reach;                          // The greatest depth of this slot and those before it.
    const StackScope* scope = nullptr;  // The scope that will pop this slot, if any.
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
  int touched_ = 0;             // The stack's pages have been touched down to this depth.
  std::exception_ptr refusal_;  // A misuse found in a destructor, to be thrown later.
};

// Whatever is put on the stack through this object leaves it when the object dies. If something else is still on top
// then, Generator::end_function() throws.
class StackScope {
 public:
  explicit StackScope(Stack& stack) : stack_(stack), first_slot_(stack.slots_.size()) {}
  // Pushes the registers now, and pops them when this object dies.
  StackScope(Stack& stack, const RegisterList& registers) : StackScope(stack) { push(registers); }
  StackScope(const StackScope&) = delete;
  StackScope& operator=(const StackScope&) = delete;
  ~StackScope();

  void push(std::span<const Xbyak::Reg> registers);
  // Moves rsp down so that it points to `bytes` of free space, and is a multiple of `alignment` (8 to 64).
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

  // The address of byte `offset` of the area. It is relative to rsp, so is valid only until rsp next moves.
  Xbyak::RegExp at(int offset) const;

 private:
  StackScope scope_;
  int depth_;
};

}  // namespace benchjit::emit
