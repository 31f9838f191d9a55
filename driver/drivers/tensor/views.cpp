#include "driver/drivers/tensor/views.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>

#include "driver/base/bulk_writes.hpp"

namespace benchjit::driver {
namespace {

std::size_t element_bytes(const Parameter& tensor) { return static_cast<std::size_t>(bytes_of(tensor.desc.type)); }

// Calls `visit(offset, bytes)` for each run within these dimensions, from the lowest address up.
template <class Visit>
void visit_runs(const Parameter& view, std::span<const std::size_t> order, std::size_t offset, const Visit& visit) {
  if (order.empty()) return visit(offset, element_bytes(view));
  const auto count = static_cast<std::size_t>(view.desc.dims[order[0]]);
  const std::size_t step = static_cast<std::size_t>(view.strides[order[0]]) * element_bytes(view);
  if (order.size() == 1 && step == element_bytes(view)) return visit(offset, count * step);
  for (std::size_t i = 0; i < count; ++i) visit_runs(view, order.subspan(1), offset + i * step, visit);
}

bool is_view_on(DenseCopies::Side side, const Parameter& tensor) {
  return !tensor.strides.empty() && (tensor.role == Role::output) == (side == DenseCopies::Side::outputs);
}

}  // namespace

std::size_t DenseCopies::bytes() const {
  std::size_t bytes = 0;
  for (const Parameter& tensor : parameters_) bytes += tensor.strides.empty() ? 0 : size_in_bytes(tensor.desc);
  return bytes;
}

Buffers DenseCopies::in_place_of(const Buffers& stored) {
  Buffers dense = stored;
  copies_.resize(parameters_.size());
  for (std::size_t place = 0; place < parameters_.size(); ++place) {
    if (parameters_[place].strides.empty()) continue;
    copies_[place].resize(size_in_bytes(parameters_[place].desc));
    dense.tensors[place] = copies_[place].data();
  }
  return dense;
}

void DenseCopies::copy(Side side, const Buffers& stored, Target target) {
  for (std::size_t place = 0; place < parameters_.size(); ++place) {
    const Parameter& view = parameters_[place];
    if (!is_view_on(side, view)) continue;
    std::byte* next = in_place_of(stored).at(place);
    visit_runs(view, view.desc.layout.order, 0, [&](std::size_t offset, std::size_t bytes) {
      std::byte* in_view = stored.at(place) + offset;
      target == Target::copies ? std::memcpy(next, in_view, bytes) : std::memcpy(in_view, next, bytes);
      next += bytes;
    });
  }
}

// NaN and large numbers show in any result that takes them in, and a kernel in place that works on the gaps changes
// some of many different values.
void DenseCopies::fill_gaps(const Pass& pass, ValuePools& values, const Buffers& stored) const {
  constexpr std::array junk{std::byte{0x7b}, std::byte{0xff}};
  for (std::size_t place = 0; place < parameters_.size(); ++place) {
    if (!is_view_on(Side::inputs, parameters_[place])) continue;
    const std::span whole(stored.at(place), parameters_[place].stored_bytes());
    if (const auto turn = static_cast<std::size_t>(pass.index % 3); turn == 0) {
      values.fill(whole, parameters_[place].desc.type, Spread::ordinary, ~pass.seed);
    } else {
      write_repeated(whole, {&junk[turn - 1], 1});
    }
  }
}

void DenseCopies::inspect_gaps(const Pass& pass, const Buffers& stored, Findings& findings) const {
  for (std::size_t place = 0; place < parameters_.size(); ++place) {
    const Parameter& view = parameters_[place];
    if (!is_view_on(Side::outputs, view)) continue;
    std::optional<std::size_t> changed;
    std::size_t gap = 0;
    const auto inspect_up_to = [&](std::size_t end, std::size_t run_bytes) {
      for (; gap < end && !changed; ++gap) {
        if (stored.at(place)[gap] != (view.overwrites ? stored.at(*view.overwrites)[gap] : pass.poison)) changed = gap;
      }
      gap = end + run_bytes;
    };
    visit_runs(view, view.desc.layout.order, 0, inspect_up_to);
    inspect_up_to(view.stored_bytes(), 0);
    if (!changed) continue;
    findings.add_violation(ViolationKind::memory,
                           fmt::format("changed a gap between the elements of {}, at byte {} of its {}", name(view.arg),
                                       *changed, view.stored_bytes()));
  }
}

std::int64_t offset_in_copy(const Parameter& tensor, std::int64_t offset) {
  if (tensor.strides.empty()) return offset;
  std::int64_t dense = 0;
  for (const std::size_t dim : tensor.desc.layout.order) {
    if (tensor.desc.dims[dim] == 1) continue;
    dense = dense * tensor.desc.dims[dim] + std::min(offset / tensor.strides[dim], tensor.desc.dims[dim] - 1);
    offset %= tensor.strides[dim];
  }
  return dense;
}

}  // namespace benchjit::driver
