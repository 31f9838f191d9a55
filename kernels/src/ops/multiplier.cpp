#include "benchjit/multiplier.hpp"

#include "benchjit/cpu.hpp"
#include "benchjit/emit/operations.hpp"
#include "engine/core/team.hpp"
#include "known.hpp"

namespace benchjit {
namespace {

// If the ISA has no multiply-add for these factors, only the multiplications are timed: a kernel might do the additions
// on other ports.
void multiply_into(const emit::Vec& sum, const emit::Vec& factor, Factors factors) {
  emit::Generator& g = sum.generator();
  if (factors == Factors::bf16) return g.vdpbf16ps(sum, factor, factor);
  if (factors == Factors::f32) return g.isa().fma ? g.vfmadd231ps(sum, factor, factor) : emit::mul(sum, sum, factor);
  if (g.isa().vnni) return g.vpdpbusd(sum, factor, factor);
  g.encodes(Encoding::legacy) ? g.pmaddubsw(sum, factor) : g.vpmaddubsw(sum, sum, factor);
}

struct MultiplyingLoop {
  Code code;  // Its argument points to the count of rounds.
  std::int64_t multiply_adds;
};

// Every register but the factor's holds an independent sum, which hides the instruction's latency.
MultiplyingLoop multiplying_loop(Isa isa, Factors factors) {
  emit::Generator g(isa);
  const emit::Gpr rounds = g.begin_function();
  g.mov(rounds, g.ptr[rounds]);
  const emit::VecShape shape = g.widest(factors == Factors::bytes ? DataType::s32 : DataType::f32);
  const emit::Vec factor = emit::zeros(g, shape);
  std::vector<emit::Vec> sums;
  while (g.vector_pool().free_count() > 0) sums.push_back(emit::zeros(g, shape));
  constexpr int unrolled = 4;
  Xbyak::Label round;
  g.L(round);
  for (int copy = 0; copy < unrolled; ++copy) {
    for (const emit::Vec& sum : sums) multiply_into(sum, factor, factors);
  }
  g.dec(rounds);
  g.jnz(round);
  const int in_a_lane = factors == Factors::bytes ? 4 : factors == Factors::bf16 ? 2 : 1;
  return {g.end_function(), std::ssize(sums) * unrolled * shape.lanes() * in_a_lane};
}

}  // namespace

struct Multiplier::Program {
  Code code;
  std::int64_t multiply_adds;  // In one round on one thread.
  engine::Team team;
};

Multiplier::Multiplier(std::shared_ptr<const Program> program) : program_(std::move(program)) {}

std::vector<Multiplier> Multiplier::candidates(Factors narrowest, int threads) {
  require_known("the factors", narrowest, Factors::bytes);
  const Isa isa = host_isa().value();
  std::vector<Multiplier> multipliers;
  for (const Factors factors : {Factors::f32, Factors::bf16, Factors::bytes}) {
    if (factors > narrowest || (factors == Factors::bf16 && !info(isa).bf16)) continue;
    MultiplyingLoop loop = multiplying_loop(isa, factors);
    multipliers.push_back(Multiplier(
        std::make_shared<Program>(Program{std::move(loop.code), loop.multiply_adds, engine::Team(threads)})));
  }
  return multipliers;
}

std::int64_t Multiplier::multiply_adds() const { return program_->multiply_adds * program_->team.threads(); }

void Multiplier::operator()(std::int64_t rounds) const {
  if (rounds <= 0) return;
  program_->team.run_shares(program_->team.threads(), [&](int /*share*/) { program_->code.entry()(&rounds); });
}

}  // namespace benchjit
