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
  for (std::uint32_t left = members_; left != 0; left &= left - 1) {
    const int index = std::countr_zero(left);
    if (users_[static_cast<std::size_t>(index)] == 0) return index;
  }
  return std::nullopt;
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

std::uint32_t RegisterPool::live() const {
  std::uint32_t bits = 0;
  for (std::size_t index = 0; index < users_.size(); ++index) bits |= (users_[index] != 0 ? 1U : 0U) << index;
  return bits;
}

int RegisterPool::free_count() const { return std::popcount(members_ & ~live()); }

}  // namespace benchjit::emit
