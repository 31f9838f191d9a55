#include "driver/harness/check/masked_load_probe.hpp"

#include <csetjmp>
#include <csignal>

#include "benchjit/cpu.hpp"

namespace benchjit::driver {
namespace {

sigjmp_buf after_probe_fault;

bool probe_masked_load() {
  struct sigaction leave {};
  struct sigaction previous {};
  leave.sa_handler = [](int) { siglongjmp(after_probe_fault, 1); };
  sigaction(SIGSEGV, &leave, &previous);
  volatile bool faulted = true;
  if (sigsetjmp(after_probe_fault, 1) == 0) {
    // No lane is on, and nothing is mapped at address 0.
    asm volatile("vxorps %%xmm0, %%xmm0, %%xmm0; vmaskmovps (%0), %%xmm0, %%xmm0" : : "r"(0L) : "xmm0", "memory");
    faulted = false;
  }
  sigaction(SIGSEGV, &previous, nullptr);
  return faulted;
}

}  // namespace

bool masked_lanes_fault() {
  static const bool faults = host_supports(Isa::avx) && probe_masked_load();
  return faults;
}

}  // namespace benchjit::driver
