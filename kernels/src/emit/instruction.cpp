#include "emit/instruction.hpp"

#include <stdexcept>
#include <string>

#include "benchjit/emit/scratch.hpp"
#include "benchjit/emit/shuffles.hpp"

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

void by_halves(const Vec& dst, const Vec& a, const Source& b,
               const std::function<void(const Vec& dst, const Vec& a, const Vec& b)>& verb) {
  Generator& g = dst.generator();
  g.detours().emulated = true;
  Scratch scratch(a, {dst, b});
  const VecShape half{a.type(), 16};
  const Vec whole_b = scratch.in_register(b);
  const Vec high = scratch.vec().as(half);
  const Vec high_b = b.is(a) ? high : scratch.vec().as(half);
  extract(high, a, 1);
  if (!b.is(a)) extract(high_b, whole_b, 1);
  verb(high, high, high_b);
  verb(dst.as(half), a.as(half), whole_b.as(half));
  g.vinsertf128(as_wide(dst), as_wide(dst), high, 1);
}

void refuse_type(const char* verb, DataType type) {
  throw std::logic_error(std::string(verb) + " isn't defined for " + std::string(name(type)) + " lanes");
}

}  // namespace benchjit::emit
