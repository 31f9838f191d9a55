#include "benchjit/operation.hpp"

#include <stdexcept>

#include "benchjit/cpu.hpp"
#include "engine/program.hpp"
#include "known.hpp"
#include "ops/formulas.hpp"

namespace benchjit {

Isa ops::isa_of(const Options& options) {
  if (options.isa) return known(*options.isa);
  if (!host_isa()) throw std::runtime_error("this CPU lacks SSE4.1, the least that kernels need");
  return *host_isa();
}

Operation::Operation(const engine::Computation& computation, const Options& options)
    : program_(std::make_shared<const engine::Program>(computation, ops::isa_of(options), engine::Team(options.threads),
                                                       host_caches())) {}

void Operation::operator()(std::span<const Argument> arguments, void* scratch, Caller* caller) const {
  (*program_)(arguments, scratch, caller);
}

std::size_t Operation::scratch_bytes() const { return program_->scratch_bytes(); }
std::string_view Operation::impl() const { return program_->name(); }
std::vector<const Code*> Operation::code() const { return program_->code(); }

std::vector<std::int64_t> Operation::share_starts(Arg tensor) const { return program_->share_starts(tensor); }

}  // namespace benchjit
