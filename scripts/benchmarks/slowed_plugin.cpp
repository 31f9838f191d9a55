// For verdicts.py: our own f32 PReLU as a plugin. Built with -DSLOWED_CHANNELS=N, it takes 10% longer on sources
// with that many channels. With -DCOMPUTE_BOUND, most of its time goes into arithmetic that touches no memory.
#include <x86intrin.h>

#include <cstdint>

#include "benchjit/prelu.hpp"
#include "benchjit_plugin.h"

#ifndef SLOWED_CHANNELS
#define SLOWED_CHANNELS 0
#endif
#ifndef COMPUTE_BOUND
#define COMPUTE_BOUND 0
#endif

namespace {

struct State {
  benchjit::Prelu prelu;
  double slowdown;
  std::size_t square_roots;
};

benchjit::TensorDesc describe(const benchjit_tensor& tensor) {
  benchjit::TensorDesc desc{{tensor.dims, tensor.dims + tensor.rank},
                            benchjit::DataType::f32,
                            {{tensor.order, tensor.order + tensor.rank}, {}}};
  for (std::size_t block = 0; block < tensor.block_count; ++block) {
    desc.layout.blocks.push_back({tensor.blocks[block].dim, tensor.blocks[block].size});
  }
  return desc;
}

void run(const benchjit_call* call) {
  const State& state = *static_cast<const State*>(call->state);
  const std::uint64_t start = __rdtsc();
  state.prelu({call->src, call->weights, call->dst, call->diff_dst, call->diff_src, call->diff_weights, call->scratch});
  for (std::size_t i = 0; i < state.square_roots; ++i)
    asm volatile("sqrtps %0, %%xmm1" : : "x"(_mm_set1_ps(2)) : "xmm1");
  const std::uint64_t end = __rdtsc();
  const auto delay = static_cast<std::uint64_t>(state.slowdown * static_cast<double>(end - start));
  while (__rdtsc() - end < delay) {
  }
}

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  if (problem->src->type != BENCHJIT_F32 || problem->weights->type != BENCHJIT_F32) return "f32 only";
  const auto direction =
      problem->direction == BENCHJIT_BACKWARD ? benchjit::Direction::backward : benchjit::Direction::forward;
  auto* const state = new State{
      benchjit::Prelu({direction, describe(*problem->src), describe(*problem->weights)}, {.threads = problem->threads}),
      problem->src->dims[1] == SLOWED_CHANNELS ? 0.1 : 0, COMPUTE_BOUND ? problem->src->bytes / 16 : 0};
  kernel->run = run;
  kernel->state = state;
  kernel->impl = "slowed";
  kernel->scratch_bytes = state->prelu.scratch_bytes();
  kernel->destroy = [](void* held) { delete static_cast<State*>(held); };
  return nullptr;
}

}  // namespace

const benchjit_plugin* benchjit_get_plugin() {
  static const benchjit_plugin plugin{BENCHJIT_PLUGIN_VERSION, 0, 0, create, 0, nullptr};
  return &plugin;
}
