// The constants that a generated function reads.
#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "benchjit/emit/registers.hpp"

namespace benchjit::emit {

// The bytes of the widest vector. A narrower one reads the first of them.
using VecImage = std::array<std::uint8_t, 64>;

template <class Lane>
VecImage repeated(Lane value) {
  std::array<Lane, sizeof(VecImage) / sizeof(Lane)> lanes;
  lanes.fill(value);
  return std::bit_cast<VecImage>(lanes);
}

// Constants lie before the code, so that each has its final address as soon as it is named.
class Constants {
 public:
  explicit Constants(Generator& generator) : generator_(generator) {}

  // Memory, aligned to 64.
  Xbyak::Address address(const VecImage& image);
  Xbyak::Address table(std::span<const VecImage> images);

  // For a constant that a loop reads on every turn: a register inside `hoisting` while any is left, else memory.
  Source frequent(VecShape shape, const VecImage& image);

  // The same for an opmask; empty when none is left.
  std::optional<Opmask> frequent(std::uint64_t bits);

  // Emits `body`, setting aside `registers` vector registers and a few opmasks, loaded once before it, for its frequent
  // constants.
  void hoisting(int registers, const std::function<void()>& body);

  // Emits `body`, which seldom runs, and gives its constants none of the registers set aside.
  void without_hoisting(const std::function<void()>& body);

  std::vector<std::uint8_t> bytes() const;

 private:
  Xbyak::Address address_of(std::size_t place) const;

  Generator& generator_;
  std::vector<VecImage> images_;      // Nearest the code first.
  std::vector<std::size_t> singles_;  // The places of those images that are no part of a table.
  std::vector<Vec> spare_;
  std::vector<std::pair<VecImage, Vec>> hoisted_;
  std::vector<Opmask> spare_masks_;
  std::map<std::uint64_t, Opmask> hoisted_masks_;
};

}  // namespace benchjit::emit
