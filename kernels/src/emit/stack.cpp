#include "benchjit/emit/stack.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "emit/instruction.hpp"
#include "rounding.hpp"

namespace benchjit::emit {
namespace {

using Xbyak::Operand;
using Xbyak::Reg;

constexpr std::array callee_saved{Operand::RBX, Operand::RBP, Operand::R12, Operand::R13, Operand::R14, Operand::R15};
constexpr int frame_alignment = 64;
constexpr int word_bytes = 8;
constexpr int page_bytes = 4096;

int slot_bytes(const Reg& reg) { return static_cast<int>(reg.getBit()) / 8; }
Xbyak::RegExp above_rsp(int bytes) { return Xbyak::util::rsp + static_cast<std::size_t>(bytes); }
std::string slot_name(const Reg& reg) { return reg.isNone() ? "a stack area" : reg.toString(); }

void require_pushable(const IsaInfo& isa, const Reg& reg) {
  if (!has_register(isa.isa, reg)) {
    throw std::logic_error("can't push " + slot_name(reg) + ": " + std::string(isa.name) +
                           " has no such vector, opmask or 64-bit general register");
  }
  if (reg.isREG() && reg.getIdx() == Operand::RSP) throw std::logic_error("can't push rsp: the generator tracks it");
}

void save(Generator& g, const Xbyak::Address& slot, const Reg& reg) {
  if (reg.isOPMASK()) return g.kmovq(slot, Xbyak::Opmask(reg.getIdx()));
  BENCHJIT_EITHER_FORM(g, movaps, slot, Xbyak::Xmm(reg.getKind(), reg.getIdx()));
}

void restore(Generator& g, const Reg& reg, const Xbyak::Address& slot) {
  if (reg.isOPMASK()) return g.kmovq(Xbyak::Opmask(reg.getIdx()), slot);
  BENCHJIT_EITHER_FORM(g, movaps, Xbyak::Xmm(reg.getKind(), reg.getIdx()), slot);
}

}  // namespace

void Stack::enter() {
  Xbyak::CodeGenerator& g = generator_;
  for (const auto index : callee_saved) g.push(Xbyak::Reg64(index));
  g.mov(g.rax, g.rsp);
  g.sub(g.rsp, word_bytes);
  g.and_(g.rsp, static_cast<std::uint32_t>(-frame_alignment));
  g.mov(g.ptr[g.rsp], g.rax);
  entered_ = true;
}

void Stack::leave() {
  require_frame();
  if (refusal_) std::rethrow_exception(refusal_);
  if (!slots_.empty()) {
    throw std::logic_error("the function ends with " + slot_name(slots_.back().reg) + " still on the stack");
  }
  Xbyak::CodeGenerator& g = generator_;
  g.mov(g.rsp, g.ptr[g.rsp]);
  std::for_each(callee_saved.rbegin(), callee_saved.rend(), [&](int index) { g.pop(Xbyak::Reg64(index)); });
  entered_ = false;
}

void Stack::push(std::span<const Reg> registers) {
  require_frame();
  for (const Reg& reg : registers) require_pushable(generator_.isa(), reg);
  for (const Reg& reg : registers) slots_.push_back({reg, 0, 0});
  const std::span<Slot> added = std::span(slots_).last(registers.size());
  lay_out(added);
  // General registers use real pushes and pops. CPUs can forward a value from one to the other by renaming, but lose
  // track of it at a `lea rsp`.
  for (const Slot& slot : added) {
    if (!slot.reg.isREG()) continue;
    generator_.Xbyak::CodeGenerator::push(slot.reg);
    touched_ = depth_ = slot.depth;
  }
  if (added.empty() || added.back().reach == depth_) return;
  descend_to(added.back().reach);
  for (const Slot& slot : added) {
    if (!slot.reg.isREG()) save(generator_, generator_.ptr[above_rsp(depth_ - slot.depth)], slot.reg);
  }
  touched_ = depth_;
}

void Stack::pop(std::span<const Reg> registers) {
  for (std::size_t back = 1; back <= registers.size(); ++back) {
    const Reg& wanted = registers[registers.size() - back];
    if (back > slots_.size()) throw std::logic_error("can't pop " + slot_name(wanted) + ": the stack is empty");
    if (const Reg& top = slots_[slots_.size() - back].reg; wanted != top) {
      throw std::logic_error("can't pop " + slot_name(wanted) + ": " + slot_name(top) + " is on top of the stack");
    }
  }
  pop_to(slots_.size() - registers.size());
}

void Stack::require_frame() const {
  if (!entered_) throw std::logic_error("the stack can be used only between begin_function() and end_function()");
}

// General registers first, then the others from the widest, so that only one slot can need padding.
void Stack::lay_out(std::span<Slot> added) const {
  int bottom = depth_;
  for (Slot& slot : added) {
    if (slot.reg.isREG()) slot.depth = bottom += word_bytes;
  }
  for (int bytes = frame_alignment; bytes >= word_bytes; bytes /= 2) {
    for (Slot& slot : added) {
      if (!slot.reg.isREG() && slot_bytes(slot.reg) == bytes) {
        slot.depth = bottom = next_multiple(bottom + bytes, bytes);
      }
    }
  }
  int reach = depth_;
  for (Slot& slot : added) slot.reach = reach = std::max(reach, slot.depth);
}

void Stack::reserve(int bytes, int alignment) {
  require_frame();
  descend_to(next_multiple(depth_ + bytes, alignment));
  slots_.push_back({Reg(), depth_, depth_});
}

void Stack::pop_to(std::size_t slots) {
  const int depth = slots == 0 ? 0 : slots_[slots - 1].reach;
  const auto popped = slots_.rend() - static_cast<std::ptrdiff_t>(slots);
  for (auto slot = slots_.rbegin(); slot != popped; ++slot) {
    if (slot->reg.isREG() || slot->reg.isNone()) continue;
    restore(generator_, slot->reg, generator_.ptr[above_rsp(depth_ - slot->depth)]);
  }
  for (auto slot = slots_.rbegin(); slot != popped; ++slot) {
    if (!slot->reg.isREG()) continue;
    if (slot->depth <= depth) {  // Others that were pushed with it stay on the stack below it.
      generator_.mov(slot->reg, generator_.ptr[above_rsp(depth_ - slot->depth)]);
    } else {
      move_to(slot->depth);
      generator_.Xbyak::CodeGenerator::pop(slot->reg);
      depth_ -= word_bytes;
    }
  }
  slots_.resize(slots);
  move_to(depth);
  // Deeper pages may have been touched only on a path that wasn't taken.
  touched_ = std::min(touched_, depth_);
}

// A stack ends in one guard page, which a step of a page or more could jump over.
void Stack::descend_to(int depth) {
  while (depth - touched_ >= page_bytes) {
    move_to(touched_ += page_bytes);
    generator_.mov(generator_.dword[generator_.rsp], 0);
  }
  move_to(depth);
}

void Stack::move_to(int depth) {
  if (depth != depth_) generator_.lea(generator_.rsp, generator_.ptr[above_rsp(depth_ - depth)]);
  depth_ = depth;
}

StackScope::~StackScope() {
  try {
    const auto own = static_cast<std::size_t>(std::ranges::count(stack_.slots_, this, &Stack::Slot::scope));
    if (own != slots_ || stack_.slots_.size() != first_slot_ + slots_) {
      throw std::logic_error("the pushes and pops inside a stack scope don't balance");
    }
    stack_.pop_to(first_slot_);
  } catch (...) {
    if (!stack_.refusal_) stack_.refusal_ = std::current_exception();
  }
}

void StackScope::push(std::span<const Reg> registers) {
  stack_.push(registers);
  own_last(registers.size());
}

void StackScope::reserve(int bytes, int alignment) {
  stack_.reserve(bytes, alignment);
  own_last(1);
}

void StackScope::own_last(std::size_t slots) {
  for (Stack::Slot& slot : std::span(stack_.slots_).last(slots)) slot.scope = this;
  slots_ += slots;
}

StackArea::StackArea(Stack& stack, int bytes) : scope_(stack) {
  scope_.reserve(bytes, frame_alignment);
  depth_ = stack.depth();
}

Xbyak::RegExp StackArea::at(int offset) const { return above_rsp(scope_.stack().depth() - depth_ + offset); }

}  // namespace benchjit::emit
