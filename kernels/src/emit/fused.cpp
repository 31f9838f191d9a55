// The multiply-add verbs: one FMA instruction where the ISA has it, and otherwise a multiplication and an addition.
#include "benchjit/emit/operations.hpp"
#include "benchjit/emit/scratch.hpp"

namespace benchjit::emit {
namespace {

using FmaInstruction = void (Xbyak::CodeGenerator::*)(const Xbyak::Xmm&, const Xbyak::Xmm&, const Xbyak::Operand&);

// An FMA instruction overwrites its first operand, and only its third may be in memory.
struct FmaForms {
  FmaInstruction third_is_factor;
  FmaInstruction third_is_addend;
  FmaInstruction first_is_addend;
};

#define BENCHJIT_FMA_FORMS(name, type) \
  FmaForms { &Generator::name##132##type, &Generator::name##213##type, &Generator::name##231##type }

// Indexed by Fused, and then by type: f32 or f64.
constexpr FmaForms fma_table[][2] = {{BENCHJIT_FMA_FORMS(vfmadd, ps), BENCHJIT_FMA_FORMS(vfmadd, pd)},
                                     {BENCHJIT_FMA_FORMS(vfmsub, ps), BENCHJIT_FMA_FORMS(vfmsub, pd)},
                                     {BENCHJIT_FMA_FORMS(vfnmadd, ps), BENCHJIT_FMA_FORMS(vfnmadd, pd)},
                                     {BENCHJIT_FMA_FORMS(vfnmsub, ps), BENCHJIT_FMA_FORMS(vfnmsub, pd)}};

void round_once(Fused operation, const Vec& dst, const Vec& a, const Source& b, const Source& c) {
  Generator& g = dst.generator();
  const FmaForms& forms = fma_table[static_cast<std::size_t>(operation)][a.type() == DataType::f64 ? 1 : 0];
  if (c.is(dst) || (!b.is(dst) && a.getIdx() != dst.getIdx())) {
    copy(dst, c);
    return (g.*forms.first_is_addend)(dst, a, b.operand());
  }
  if (b.vec() != nullptr) return (g.*forms.third_is_addend)(dst, b.is(dst) ? a : *b.vec(), c.operand());
  Scratch scratch(dst, {a, b, c});
  const Vec addend = scratch.in_register(c);
  (g.*forms.third_is_factor)(dst, addend, scratch(b).operand());
}

void round_twice(Fused operation, const Vec& dst, const Vec& a, const Source& b, const Source& c) {
  Scratch scratch(a, {dst, b, c});
  const Vec product = c.is(dst) ? scratch.vec() : dst.as(a.type());
  mul(product, a, scratch(b));
  if (operation == Fused::neg_mul_add && c.vec() != nullptr) return sub(dst, c.vec()->as(a.type()), product);
  if (operation == Fused::neg_mul_add || operation == Fused::neg_mul_sub) neg(product, product);
  const bool adds = operation == Fused::mul_add || operation == Fused::neg_mul_add;
  compute(adds ? Binary::add : Binary::sub, dst, product, scratch(c));
}

}  // namespace

void compute(Fused operation, const Vec& dst, const Vec& a, const Source& b, const Source& c) {
  Generator& g = dst.generator();
  if (a.type() == DataType::f32 || a.type() == DataType::f64) {
    if (g.isa().fma) return round_once(operation, dst, a, b, c);
    g.detours().emulated = true;
  }
  round_twice(operation, dst, a, b, c);
}

}  // namespace benchjit::emit
