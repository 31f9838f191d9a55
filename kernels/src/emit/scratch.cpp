#include "benchjit/emit/scratch.hpp"

#include <bit>

namespace benchjit::emit {

Scratch::Scratch(const Vec& like, std::initializer_list<Source> operands)
    : generator_(like.generator()),
      shape_(like.shape()),
      loans_(generator_.stack()),
      depth_(generator_.stack().depth()),
      vectors_in_use_(1U << like.getIdx()) {
  for (const Source& operand : operands) {
    if (operand.vec() != nullptr) vectors_in_use_ |= 1U << operand.vec()->getIdx();
  }
}

Vec Scratch::vec() {
  RegisterPool& pool = generator_.vector_pool();
  Vec result(generator_, pool.take_or_share(std::countr_one(vectors_in_use_)), shape_);
  vectors_in_use_ |= 1U << result.getIdx();
  // Its owner may be using it at any width.
  if (!result.is_temporary()) borrow(vector_register(result.getIdx(), generator_.isa().vector_bytes));
  return result;
}

Opmask Scratch::opmask() {
  RegisterPool::Claim claim = generator_.opmask_pool().take_or_share(std::countr_one(opmasks_in_use_));
  opmasks_in_use_ |= 1U << claim.index();
  if (!claim.is_sole()) borrow(Xbyak::Opmask(claim.index()));
  return Opmask(std::move(claim));
}

Xbyak::RegExp Scratch::operator()(const Xbyak::RegExp& address) const {
  if (!address.getBase().isREG(64) || address.getBase().getIdx() != Xbyak::Operand::RSP) return address;
  return address + static_cast<std::size_t>(generator_.stack().depth() - depth_);
}

Source Scratch::operator()(const Source& operand) const {
  if (operand.vec() != nullptr || generator_.stack().depth() == depth_) return operand;
  const Xbyak::Address& address = operand.operand().getAddress();
  if (address.isOnlyDisp()) return operand;
  return {Xbyak::Address(address.getBit(), address.isBroadcast(), (*this)(address.getRegExp())),
          operand.may_be_misaligned() ? Alignment::unknown : Alignment::vector};
}

Vec Scratch::in_register(const Source& operand) {
  if (operand.vec() != nullptr) return *operand.vec();
  Vec result = vec();
  generator_.move(result, (*this)(operand).operand());
  return result;
}

void Scratch::borrow(const Xbyak::Reg& reg) {
  loans_.push({&reg, 1});
  generator_.detours().borrowed = true;
}

}  // namespace benchjit::emit
