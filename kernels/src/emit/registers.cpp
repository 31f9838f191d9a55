#include "benchjit/emit/registers.hpp"

#include <bit>
#include <stdexcept>
#include <string>

namespace benchjit::emit {

RegisterPool::Claim RegisterPool::take() {
  for (std::uint32_t left = members_; left != 0; left &= left - 1) {
    const int index = std::countr_zero(left);
    if (users_[static_cast<std::size_t>(index)] == 0) return {*this, index};
  }
  throw std::logic_error(std::string("the kernel needs more ") + kind_ + " registers than the ISA has");
}

std::uint32_t RegisterPool::live() const {
  std::uint32_t bits = 0;
  for (std::size_t index = 0; index < users_.size(); ++index) bits |= (users_[index] != 0 ? 1U : 0U) << index;
  return bits;
}

int RegisterPool::free_count() const { return std::popcount(members_ & ~live()); }

}  // namespace benchjit::emit
