// Registers for the inside of one verb: from the pools, or borrowed through push and pop when those are empty.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {

// While this object lives, emitted code may use only `like`, the operands, and the registers that it hands out. Any
// other register may have been borrowed.
class Scratch {
 public:
  Scratch(const Vec& like, std::initializer_list<Source> operands);

  // Shaped as `like`.
  Vec vec();
  Opmask opmask();

  // Borrowing moves rsp, so memory that was named before this object was made is reached through these.
  Xbyak::RegExp operator()(const Xbyak::RegExp& address) const;
  Source operator()(const Source& operand) const;

  // `operand` itself if it is a register.
  Vec in_register(const Source& operand);

 private:
  void borrow(const Xbyak::Reg& reg);

  Generator& generator_;
  VecShape shape_;
  StackScope loans_;
  int depth_;
  std::uint32_t vectors_in_use_;
  std::uint32_t opmasks_in_use_ = 1;  // As a mask, k0 means "none".
};

}  // namespace benchjit::emit
