// PReLU itself: one block of the source and its slopes, for any type and either direction.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "prelu/plan/plan.hpp"
#include "sweep/walker.hpp"

namespace benchjit::prelu {

inline emit::Gpr pointer_to(Walker& walker, const View& view) {
  return walker.buffer(static_cast<std::size_t>(view.buffer), view.byte_offset);
}

struct SourceBlock {
  std::int64_t offset;  // From the walker's `a`.
  int count;
  std::span<const int> slots = {};  // Of each element, where some may be padding.
};

class Formula {
 public:
  // Results bypass the caches if `stream_alignment`, which all their addresses then have, isn't 0.
  Formula(Walker& walker, const Arithmetic& arithmetic, int stream_alignment);

  // Takes a vector of slopes for each part of the block and, backward, one to add its terms to.
  void compute(const SourceBlock& block, std::span<const emit::Vec> slopes, std::span<const emit::Vec> sums);

  // Slots count from the walker's `b`.
  emit::Vec load_slopes(int first_slot, int count);
  emit::Vec broadcast_slope(const Xbyak::Reg64& base_slot, int slot);

  Walker& walker() const { return walker_; }
  emit::Generator& generator() const { return walker_.generator(); }
  const Arithmetic& arithmetic() const { return arithmetic_; }

 private:
  emit::Vec unconverted(const SourceBlock& block, const emit::Vec& slope, std::span<const emit::Vec> sums);
  emit::Vec converted(const SourceBlock& block, std::span<const emit::Vec> slopes, std::span<const emit::Vec> sums);
  Xbyak::RegExp at(const emit::Gpr& tensor, std::int64_t offset) const;

  Walker& walker_;
  const Arithmetic& arithmetic_;
  int stream_alignment_;
  emit::Gpr passed_;
  emit::Gpr result_;
  emit::Gpr slopes_;
  emit::Gpr src_;
};

}  // namespace benchjit::prelu
