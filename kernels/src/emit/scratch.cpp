#include "benchjit/emit/scratch.hpp"

#include <algorithm>

namespace benchjit::emit {
namespace {

RegisterPool::Claim free_or_uninvolved(const Vec& like, std::initializer_list<Source> operands) {
  RegisterPool& pool = like.generator().vector_pool();
  if (pool.free_count() > 0) return pool.take();
  const auto involved = [&](int index) {
    return index == like.getIdx() || std::ranges::any_of(operands, [&](const Source& operand) {
             return operand.vec() != nullptr && operand.vec()->getIdx() == index;
           });
  };
  int index = 0;
  while (involved(index)) ++index;
  return {pool, index};
}

}  // namespace

Scratch::Scratch(const Vec& like, std::initializer_list<Source> operands)
    : Vec(like.generator(), free_or_uninvolved(like, operands), like.shape()), borrowed_(!is_temporary()) {
  if (borrowed_) generator().stack().push(resized(generator().isa().vector_bytes));
}

Scratch::~Scratch() {
  if (borrowed_) generator().stack().pop(resized(generator().isa().vector_bytes));
}

}  // namespace benchjit::emit
