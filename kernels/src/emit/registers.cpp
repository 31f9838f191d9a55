#include "benchjit/emit/registers.hpp"

#include <bit>
#include <stdexcept>
#include <string>

namespace benchjit::emit {

bool has_register(Isa isa, const Xbyak::Reg& reg) {
  if (reg.isOPMASK()) return reg.getIdx() < info(isa).opmask_registers;
  if (!reg.isXMM() && !reg.isYMM() && !reg.isZMM()) return reg.isREG(64) && reg.getIdx() < 16;
  return reg.getIdx() < info(isa).vector_registers && static_cast<int>(reg.getBit()) <= 8 * info(isa).vector_bytes;
}

std::optional<int> RegisterPool::lowest_free() const {
  const std::uint32_t free = members_ & ~live_;
  if (free == 0) return std::nullopt;
  return std::countr_zero(free);
}

RegisterPool::Claim RegisterPool::take() {
  if (const std::optional<int> index = lowest_free()) return claim(*index);
  throw OutOfRegisters(std::string("the kernel needs more ") + kind_ + " registers than the ISA has");
}

RegisterPool::Claim RegisterPool::take_or_share(int index) { return claim(lowest_free().value_or(index)); }

RegisterPool::Claim RegisterPool::claim(int index) {
  ever_taken_ |= 1U << index;
  return {*this, index};
}

}  // namespace benchjit::emit
