#include "benchjit/operation.hpp"

#include <omp.h>

#include <stdexcept>

#include "benchjit/cpu.hpp"
#include "engine/program.hpp"
#include "ops/formulas.hpp"

namespace benchjit {

Isa ops::isa_of(const Options& options) {
  if (!options.isa && !host_isa()) throw std::runtime_error("this CPU lacks SSE4.1, the least that kernels need");
  return options.isa ? *options.isa : *host_isa();
}

Operation::Operation(const engine::Computation& computation, const Options& options) {
  const int threads = options.threads.value_or(omp_get_max_threads());
  if (threads < 1)
    throw std::invalid_argument("the thread count is " + std::to_string(threads) + ", but must be 1 or more");
  program_ = std::make_shared<const engine::Program>(computation,
                                                     engine::Machine{ops::isa_of(options), threads, host_caches()});
}

void Operation::operator()(std::span<const Argument> arguments, void* scratch, Caller* caller) const {
  program_->run(arguments, scratch, caller);
}

std::size_t Operation::scratch_bytes() const { return program_->scratch_bytes(); }
std::string_view Operation::impl() const { return program_->name(); }
std::vector<const Code*> Operation::code() const { return {&program_->code()}; }

std::vector<std::int64_t> Operation::share_starts(Arg tensor) const { return program_->share_starts(tensor); }

}  // namespace benchjit
