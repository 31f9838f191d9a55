// The base of every kernel generator: Xbyak, with an ISA, register pools, constants and a tracked stack.
#pragma once

#include <xbyak/xbyak.h>

#include <cstdint>

#include "benchjit/code.hpp"
#include "benchjit/emit/constants.hpp"
#include "benchjit/emit/registers.hpp"
#include "benchjit/emit/stack.hpp"
#include "benchjit/isa.hpp"

namespace benchjit::emit {

// The widest register in which every verb works on lanes of this type.
constexpr int vector_bytes(Isa isa, DataType type) {
  return type == DataType::f32 || type == DataType::f64 ? info(isa).vector_bytes : info(isa).integer_bytes;
}

// Records whether any verb emitted so far needed a slower way than one plain instruction.
struct Detours {
  bool emulated = false;  // Several instructions stood in for one that a later ISA has.
  bool borrowed = false;  // A pool was empty, so scratch came from push and pop.
};

class Generator : public Xbyak::CodeGenerator {
 public:
  explicit Generator(Isa isa);

  const IsaInfo& isa() const { return isa_; }
  bool encodes(Encoding encoding) const { return isa_.encoding == encoding; }
  VecShape widest(DataType type) const { return {type, vector_bytes(isa_.isa, type)}; }

  // Starts the function, and returns the register that holds its one argument.
  Gpr begin_function();
  // Returns from the function, and copies it to executable pages.
  Code end_function();

  Vec vec(VecShape shape) { return {*this, vector_pool_.take(), shape}; }
  Gpr gpr() { return Gpr(general_pool_.take()); }
  Opmask opmask() { return Opmask(opmask_pool_.take()); }

  // These hide Xbyak's, which would move rsp untracked. A list is popped as it was pushed, in the same order.
  void push(const Xbyak::Reg& reg) { stack_.push({&reg, 1}); }
  void pop(const Xbyak::Reg& reg) { stack_.pop({&reg, 1}); }
  void push(const RegisterList& registers) { stack_.push(registers); }
  void pop(const RegisterList& registers) { stack_.pop(registers); }
  [[nodiscard]] StackScope push_for_scope(const RegisterList& registers) { return {stack_, registers}; }

  RegisterPool& vector_pool() { return vector_pool_; }
  RegisterPool& general_pool() { return general_pool_; }
  RegisterPool& opmask_pool() { return opmask_pool_; }
  Stack& stack() { return stack_; }
  Constants& constants() { return constants_; }
  Detours& detours() { return detours_; }
  Xbyak::Label& start() { return start_; }

  // Unaligned moves of a whole register, in this ISA's encoding.
  void move(const Xbyak::Xmm& to, const Xbyak::Operand& from);
  void move(const Xbyak::Address& to, const Xbyak::Xmm& from);

  // `add` for any 64-bit amount. It may change flags.
  void advance(const Xbyak::Reg64& reg, std::int64_t amount);

 private:
  const IsaInfo& isa_;
  RegisterPool vector_pool_;
  RegisterPool general_pool_;
  RegisterPool opmask_pool_;
  Stack stack_{*this};
  Constants constants_{*this};
  Detours detours_;
  Xbyak::Label start_;
};

}  // namespace benchjit::emit
