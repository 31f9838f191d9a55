// Lets the compiler vectorise a scalar loop for the CPU that runs it, in a binary built for any x86-64.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "reference/core/read_ahead.hpp"

namespace benchjit::reference {

// These copy the loop's captures, so that the compiler knows that no store changes them. A copy made by the caller
// would be slower, since reading it would wait for the caller's earlier stores.
template <class Loop>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma"), gnu::flatten]] auto compiled_for_avx512(const Loop& loop) {
  return Loop(loop)();
}

template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] auto compiled_for_avx2(const Loop& loop) {
  return Loop(loop)();
}

inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

inline bool has_avx512() {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

// `target_clones` does this for plain functions, but clang 14 refuses it on templates. `loop` should capture by value.
template <class Loop>
auto vectorised(const Loop& loop) {
  if (has_avx512()) return compiled_for_avx512(loop);
  return has_avx2() ? compiled_for_avx2(loop) : Loop(loop)();
}

// All ones or all zeros. A loop with a choice in it vectorises only if the compiler makes no branch of that, which it
// does with `?:` on conditions that depend on one another. It never does with masks.
template <class Bits>
Bits mask_of(bool condition) {
  return static_cast<Bits>(Bits{0} - static_cast<Bits>(condition));
}

inline double choose(bool condition, double a, double b) {
  const auto mask = mask_of<std::uint64_t>(condition);
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(a) & mask) | (std::bit_cast<std::uint64_t>(b) & ~mask));
}

// By value, unlike std::min and std::max, whose references keep a loop from being vectorised. NaN gives `b`.
template <class T>
T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T greater(T a, T b) {
  return a > b ? a : b;
}

// Calls `body` with each index below `count`. What one call writes, no other may read or write.
template <class Body>
void for_each_lane(std::size_t count, const Body& body) {
  vectorised([count, &body] {
    const Body own = body;
    for (std::size_t begin = 0; begin < count; begin += ReadAhead::step) {
      read_ahead.fetch_some();
      const std::size_t end = lesser(begin + ReadAhead::step, count);
#pragma omp simd
      for (std::size_t i = begin; i < end; ++i) own(i);
    }
  });
}

}  // namespace benchjit::reference
