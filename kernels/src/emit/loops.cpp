#include "benchjit/emit/loops.hpp"

#include <bit>
#include <stdexcept>

namespace benchjit::emit {

void for_each_vector(Generator& generator, const Xbyak::Reg64& elements, int lanes,
                     const std::function<void(const Gpr& index, int count)>& step) {
  if (lanes < 1 || !std::has_single_bit(static_cast<unsigned>(lanes))) {
    throw std::logic_error("a loop's lanes must be a power of two");
  }
  Generator& g = generator;
  const Gpr index = g.gpr();
  const Gpr in_whole_vectors = g.gpr();
  Xbyak::Label tail;
  g.xor_(index, index);
  g.mov(in_whole_vectors, elements);
  g.and_(in_whole_vectors, static_cast<std::uint32_t>(-lanes));
  g.jz(tail);
  const Xbyak::Label top = g.L();
  step(index, lanes);
  g.advance(index, lanes);
  g.cmp(index, in_whole_vectors);
  g.jb(top);
  g.L(tail);
  for (int count = lanes / 2; count > 0; count /= 2) {
    Xbyak::Label skip;
    g.test(elements, static_cast<std::uint32_t>(count));
    g.jz(skip);
    step(index, count);
    g.advance(index, count);
    g.L(skip);
  }
}

}  // namespace benchjit::emit
