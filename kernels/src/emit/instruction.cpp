#include "emit/instruction.hpp"

#include <stdexcept>
#include <string>

#include "benchjit/emit/scratch.hpp"

namespace benchjit::emit {

void apply(const Instruction& instruction, const Vec& dst, const Vec& a, const Source& b, std::uint8_t immediate) {
  Generator& g = dst.generator();
  if (!g.encodes(Encoding::legacy)) return instruction.vex(g, dst, a, b.operand(), immediate);

  const bool would_overwrite_b = b.is(dst) && !b.is(a);
  if (would_overwrite_b && instruction.order == Order::commutes) return instruction.legacy(g, dst, a, immediate);
  if (would_overwrite_b || b.may_be_misaligned()) {
    Scratch scratch(dst, {a, b});
    const Vec saved = scratch.vec();
    copy(saved, scratch(b));
    return apply(instruction, dst, a, saved, immediate);
  }
  copy(dst, a);
  instruction.legacy(g, dst, b.operand(), immediate);
}

void refuse_type(const char* verb, DataType type) {
  throw std::logic_error(std::string(verb) + " isn't defined for " + std::string(name(type)) + " lanes");
}

}  // namespace benchjit::emit
