#include "benchjit/emit/registers.hpp"

#include <string>

namespace benchjit::emit {

bool has_register(Isa isa, const Xbyak::Reg& reg) {
  if (reg.isOPMASK()) return reg.getIdx() < info(isa).opmask_registers;
  if (!reg.isXMM() && !reg.isYMM() && !reg.isZMM()) return reg.isREG(64) && reg.getIdx() < 16;
  return reg.getIdx() < info(isa).vector_registers && static_cast<int>(reg.getBit()) <= 8 * info(isa).vector_bytes;
}

RegisterPool::Claim RegisterPool::take() {
  if (free() != 0) return claim(std::countr_zero(free()));
  throw OutOfRegisters(std::string("the kernel needs more ") + kind_ + " registers than the ISA has");
}

RegisterPool::Claim RegisterPool::take_or_share(int index) { return free() != 0 ? take() : claim(index); }

RegisterPool::Claim RegisterPool::claim(int index) {
  ever_taken_ |= 1U << index;
  return {*this, index};
}

}  // namespace benchjit::emit
