#include "benchjit/prelu.hpp"

#include <omp.h>

#include <stdexcept>
#include <string>

#include "benchjit/cpu.hpp"
#include "prelu/generate/generate.hpp"
#include "prelu/plan/plan.hpp"
#include "sweep/team.hpp"
#include "sweep/walker.hpp"

namespace benchjit {
namespace {

constexpr std::size_t scratch_alignment = 64;

prelu::Machine machine_for(const PreluOptions& options) {
  if (!options.isa && !host_isa()) throw std::runtime_error("this CPU lacks SSE4.1, the least that kernels need");
  if (options.threads && *options.threads < 1) {
    throw std::invalid_argument("the thread count is " + std::to_string(*options.threads) + ", but must be 1 or more");
  }
  return {options.isa.value_or(host_isa().value_or(Isa::sse41)), options.threads.value_or(omp_get_max_threads()),
          host_caches()};
}

void require(const void* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]]
    throw std::invalid_argument(std::string("PReLU was called without ") + name);
}

const void*& buffer(Frame& frame, prelu::Buffer which) { return frame.buffers[static_cast<std::size_t>(which)]; }

}  // namespace

struct Prelu::Program {
  Program(const PreluDesc& desc, const prelu::Machine& machine)
      : plan(prelu::make_plan(desc, machine)),
        generated(prelu::generate(plan, machine.isa)),
        isa(machine.isa),
        threads(machine.threads),
        runs_here(host_supports(machine.isa)),
        empty_source(size_in_bytes(desc.src) == 0) {}

  // An empty tensor needs no address.
  void check(const PreluArgs& args) const {
    if (!runs_here) [[unlikely]]
      throw std::runtime_error("this CPU lacks " + std::string(name(isa)));
    const bool backward = plan.arithmetic.backward();
    if (backward && !plan.stages.empty()) require(args.diff_weights, "diff_weights");
    if (empty_source) return;
    require(args.src, "src");
    require(args.weights, "weights");
    if (!backward) return require(args.dst, "dst");
    require(args.diff_dst, "diff_dst");
    require(args.diff_src, "diff_src");
  }

  void run(const PreluArgs& args, void* unaligned_scratch, Caller* caller) const {
    const bool backward = plan.arithmetic.backward();
    const auto scratch =
        (reinterpret_cast<std::uintptr_t>(unaligned_scratch) + scratch_alignment - 1) & -scratch_alignment;
    for (const std::vector<prelu::Share>& shares : generated.stages) {
      run_shares(static_cast<int>(shares.size()), threads, [&](int share) {
        Frame frame;
        buffer(frame, prelu::Buffer::src) = args.src;
        buffer(frame, prelu::Buffer::weights) = args.weights;
        buffer(frame, prelu::Buffer::passed) = backward ? args.diff_dst : args.src;
        buffer(frame, prelu::Buffer::result) = backward ? args.diff_src : args.dst;
        buffer(frame, prelu::Buffer::diff_weights) = args.diff_weights;
        buffer(frame, prelu::Buffer::scratch) = reinterpret_cast<void*>(scratch);
        buffer(frame, prelu::Buffer::slab) = reinterpret_cast<void*>(
            scratch + static_cast<std::uintptr_t>(plan.slabs_byte_offset + share * plan.slab_bytes));
        for (const Call& call : shares[static_cast<std::size_t>(share)]) {
          frame.call = &call;
          caller != nullptr ? caller->call(generated.code.entry(), &frame) : generated.code.entry()(&frame);
        }
      });
    }
  }

  prelu::Plan plan;
  prelu::Generated generated;
  Isa isa;
  int threads;
  bool runs_here;
  bool empty_source;
};

Prelu::Prelu(const PreluDesc& desc, const PreluOptions& options) {
  validate(desc);
  program_ = std::make_shared<const Program>(desc, machine_for(options));
}

void Prelu::operator()(const PreluArgs& args, Caller* caller) const {
  program_->check(args);
  if (args.scratch != nullptr || scratch_bytes() == 0) return program_->run(args, args.scratch, caller);
  program_->run(args, std::make_unique_for_overwrite<std::byte[]>(scratch_bytes()).get(), caller);
}

std::size_t Prelu::scratch_bytes() const {
  const auto bytes = static_cast<std::size_t>(program_->plan.scratch_bytes);
  return bytes == 0 ? 0 : bytes + scratch_alignment - 1;
}

std::string_view Prelu::impl() const { return program_->plan.name; }

std::vector<const Code*> Prelu::code() const { return {&program_->generated.code}; }

}  // namespace benchjit
