// Lets the compiler vectorise a scalar loop for the CPU that runs it, in a binary built for any x86-64.
#pragma once

namespace benchjit::reference {

template <class Loop>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] auto compiled_for_avx512(Loop loop) {
  return loop();
}

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto compiled_for_avx2(Loop loop) {
  return loop();
}

// `target_clones` does this for plain functions, but clang 14 refuses it on templates. `loop` should capture by value.
template <class Loop>
auto vectorised(Loop loop) {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    return compiled_for_avx512(loop);
  }
  return __builtin_cpu_supports("avx2") ? compiled_for_avx2(loop) : loop();
}

}  // namespace benchjit::reference
