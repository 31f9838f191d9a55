// Seeded random numbers that are the same with every compiler and library.
#pragma once

#include <cstdint>
#include <string_view>

namespace benchjit::driver {

// SplitMix64.
class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : state_(seed) {}

  constexpr std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  constexpr std::uint64_t below(std::uint64_t limit) { return next() % limit; }

  // Both ends included.
  constexpr int between(int low, int high) {
    return low + static_cast<int>(below(static_cast<std::uint64_t>(high - low) + 1));
  }

 private:
  std::uint64_t state_;
};

// A seed for an independent stream.
constexpr std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t salt) {
  return Random(Random(seed).next() ^ salt).next();
}

constexpr std::uint64_t derive_seed(std::uint64_t seed, std::string_view salt) {
  for (const char letter : salt) seed = Random(seed ^ static_cast<unsigned char>(letter)).next();
  return derive_seed(seed, salt.size());
}

}  // namespace benchjit::driver
