// The stack of a generated function: its frame, and push and pop for every kind of register.
#pragma once

#include <xbyak/xbyak.h>

#include <vector>

namespace benchjit::emit {

class Generator;

class Stack {
 public:
  explicit Stack(Generator& generator) : generator_(generator) {}

  // Saves the callee-saved registers and aligns rsp to 64.
  void enter();
  // Undoes enter().
  void leave();

  void push(const Xbyak::Xmm& reg);
  void pop(const Xbyak::Xmm& reg);

  // Moves rsp down or up, keeping flags.
  void grow(int bytes);
  void shrink(int bytes);

  // How far rsp is below the aligned address that enter() gave it.
  int depth() const { return depth_; }

 private:
  Generator& generator_;
  int depth_ = 0;
};

// Local variables, for as long as this object lives.
class StackArea {
 public:
  StackArea(Stack& stack, int bytes);
  StackArea(const StackArea&) = delete;
  StackArea& operator=(const StackArea&) = delete;
  ~StackArea();

  // Valid until rsp next moves.
  Xbyak::RegExp at(int offset) const;

 private:
  Stack& stack_;
  int bytes_;
  int depth_;
};

}  // namespace benchjit::emit
