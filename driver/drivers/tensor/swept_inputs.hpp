// The inputs of the problems `all` and `all/N`, and how they are divided.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/core/numbers.hpp"

namespace benchjit::driver {

// Every `stride`th bit pattern of a type, and its special values.
struct Sweep {
  std::uint64_t stride = 1;

  // Nothing for a descriptor that doesn't start with `all`. Throws std::invalid_argument.
  static std::optional<Sweep> parse(std::string_view descriptor);
  std::string descriptor() const;

  // No exponent lies in two of them.
  std::size_t pieces(reference::Type type) const;
};

// The bit patterns of one piece: those of the stride in order, and then the special ones that it missed.
class SweptInputs {
 public:
  SweptInputs(const Sweep& sweep, reference::Type type, std::size_t piece);

  std::uint64_t size() const { return strided_ + specials_.size(); }
  // How many to take at once. They and their truth stay in the second cache while every kernel takes its turn.
  std::size_t chunk() const { return std::min<std::uint64_t>(size(), 1 << 15); }
  reference::Number at(std::uint64_t place) const;

  // Writes `count` from `first`. Past the end, the last is repeated.
  void write(std::uint64_t first, std::size_t count, void* elements) const;

  // Where the run of inputs with the sign and exponent of the one at `first` ends, or `last` if that is sooner.
  std::uint64_t end_of_exponent(std::uint64_t first, std::uint64_t last) const;

  // As ExponentErrors counts it.
  int exponent_at(std::uint64_t place) const;
  bool is_negative(std::uint64_t place) const;

 private:
  reference::Type type_;
  std::uint64_t stride_;
  std::uint64_t start_;
  std::uint64_t strided_;
  std::vector<std::uint64_t> specials_;
};

}  // namespace benchjit::driver
