#include "benchjit/emit/generator.hpp"

#include <utility>

#include "known.hpp"

namespace benchjit::emit {
namespace {

// Code is assembled in ordinary memory and copied when it is complete, so no page is ever writable and executable.
struct PlainAllocator : Xbyak::Allocator {
  bool useProtect() const override { return false; }
};

Xbyak::Allocator* plain_allocator() {
  static PlainAllocator allocator;
  return &allocator;
}

constexpr std::uint32_t first_registers(int count) {
  return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1);
}

constexpr std::size_t initial_bytes = 8192;

}  // namespace

Generator::Generator(Isa isa)
    : Xbyak::CodeGenerator(initial_bytes, Xbyak::AutoGrow, plain_allocator()),
      isa_(info(known(isa))),
      vector_pool_("vector", first_registers(isa_.vector_registers)),
      general_pool_("general", first_registers(16) & ~(1U << Xbyak::Operand::RSP)),
      opmask_pool_("opmask", first_registers(isa_.opmask_registers) & ~1U) {  // As a mask, k0 means "none".
  setDefaultJmpNEAR(true);
  L(start_);
}

Gpr Generator::begin_function() {
  stack_.enter();
  return Gpr({general_pool_, Xbyak::Operand::RDI});
}

Code Generator::end_function() {
  stack_.leave();
  if (!encodes(Encoding::legacy)) vzeroupper();
  ret();
  ready();
  return {constants_.bytes(), {getCode(), getSize()}};
}

void Generator::move(const Xbyak::Xmm& to, const Xbyak::Operand& from) {
  encodes(Encoding::legacy) ? movups(to, from) : vmovups(to, from);
}

void Generator::move(const Xbyak::Address& to, const Xbyak::Xmm& from) {
  encodes(Encoding::legacy) ? movups(to, from) : vmovups(to, from);
}

void Generator::advance(const Xbyak::Reg64& reg, std::int64_t amount) {
  if (!std::in_range<std::int32_t>(amount)) {
    add(reg, constants_.address(repeated(amount)));
  } else if (amount != 0) {
    add(reg, static_cast<std::uint32_t>(amount));
  }
}

}  // namespace benchjit::emit
