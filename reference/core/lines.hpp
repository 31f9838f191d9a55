// Reads and writes a tensor of any type and layout as lines along one dimension, such as a matrix's rows or columns.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "reference/core/walk.hpp"

namespace benchjit::reference {

// Some neighbours in one line. Lines are numbered in the logical order of the other dimensions.
struct Stretch {
  static constexpr std::size_t max_size = 256;

  std::int64_t line;
  std::int64_t first;
  std::size_t size;
};

using StretchValues = std::array<double, Stretch::max_size>;

// Covers the elements of a line from `first` up to `end`.
template <class Visit>
void for_each_stretch(std::int64_t line, std::int64_t first, std::int64_t end, const Visit& visit) {
  for (; first < end; first += Stretch::max_size) {
    visit(Stretch{line, first, std::min(static_cast<std::size_t>(end - first), Stretch::max_size)});
  }
}

class Lines {
 public:
  // Each of the tensor's dimensions divides that of `whole`, and each element serves a group of the whole's.
  Lines(Operand tensor, Index whole, std::size_t along);
  Lines(const Operand& tensor, std::size_t along) : Lines(tensor, tensor.layout.dims(), along) {}

  const Operand& tensor() const { return tensor_; }
  std::size_t along() const { return along_; }
  std::int64_t count() const;
  std::int64_t length() const { return whole_[along_]; }

  void read(void* const* addresses, const Stretch& at, double* values) const;

  // Rounds the values to the tensor's type. The tensor must have the same dimensions as `whole`.
  void write(void* const* addresses, const Stretch& at, const double* values) const;

 private:
  std::int64_t start_of(std::int64_t line) const;

  // Calls `visit(i, element)` for a stretch that counts the tensor's own elements.
  template <class Visit>
  void for_each_element(void* const* addresses, const Stretch& own, const Visit& visit) const;

  Operand tensor_;
  Index whole_;
  std::size_t along_;
  Index groups_;
};

}  // namespace benchjit::reference
