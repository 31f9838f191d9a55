#include "benchjit/emit/stack.hpp"

#include <array>

#include "benchjit/emit/generator.hpp"

namespace benchjit::emit {
namespace {

using Xbyak::Operand;
constexpr std::array callee_saved{Operand::RBX, Operand::RBP, Operand::R12, Operand::R13, Operand::R14, Operand::R15};
constexpr int frame_alignment = 64;

}  // namespace

void Stack::enter() {
  Generator& g = generator_;
  for (const auto index : callee_saved) g.push(Xbyak::Reg64(index));
  g.mov(g.rax, g.rsp);
  g.sub(g.rsp, 8);
  g.and_(g.rsp, static_cast<std::uint32_t>(-frame_alignment));
  g.mov(g.ptr[g.rsp], g.rax);
}

void Stack::leave() {
  Generator& g = generator_;
  g.mov(g.rsp, g.ptr[g.rsp]);
  for (auto index = callee_saved.rbegin(); index != callee_saved.rend(); ++index) g.pop(Xbyak::Reg64(*index));
}

void Stack::push(const Xbyak::Xmm& reg) {
  grow(frame_alignment);
  generator_.move(generator_.ptr[generator_.rsp], reg);
}

void Stack::pop(const Xbyak::Xmm& reg) {
  generator_.move(reg, generator_.ptr[generator_.rsp]);
  shrink(frame_alignment);
}

void Stack::grow(int bytes) {
  if (bytes != 0) generator_.lea(generator_.rsp, generator_.ptr[generator_.rsp - static_cast<std::size_t>(bytes)]);
  depth_ += bytes;
}

void Stack::shrink(int bytes) { grow(-bytes); }

StackArea::StackArea(Stack& stack, int bytes) : stack_(stack), bytes_(bytes), depth_(stack.depth() + bytes) {
  stack.grow(bytes);
}

StackArea::~StackArea() { stack_.shrink(bytes_); }

Xbyak::RegExp StackArea::at(int offset) const {
  const int above_rsp = stack_.depth() - depth_ + offset;
  return Xbyak::util::rsp + static_cast<std::size_t>(above_rsp);
}

}  // namespace benchjit::emit
