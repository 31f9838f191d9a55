#include "driver/drivers/tensor/views.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <span>

#include "driver/base/bulk_writes.hpp"
#include "reference/core/vectorised.hpp"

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

template <class Visit>
void visit_runs(const Parameter& tensor, const Visit& visit) {
  tensor.strides.empty() ? visit(0, size_in_bytes(tensor.desc))
                         : visit_runs(tensor, tensor.desc.layout.order, 0, visit);
}

// `first` and `count` are in elements. A run may start or end in the middle of a byte, whose other half stays.
void pack_halves(const std::byte* values, std::size_t count, std::byte* tensor, std::size_t first) {
  constexpr std::byte low{0x0f};
  std::byte* to = tensor + first / 2;
  if (first % 2 == 1 && count > 0) {
    *to = (*to & low) | *values++ << 4;
    ++to;
    --count;
  }
  reference::for_each_lane(count / 2,
                           [=](std::size_t i) { to[i] = (values[2 * i] & std::byte{0x0f}) | values[2 * i + 1] << 4; });
  if (count % 2 == 1) to[count / 2] = (to[count / 2] & ~low) | (values[count - 1] & low);
}

void unpack_halves(const std::byte* tensor, std::size_t first, std::size_t count, DataType type, std::byte* values) {
  const int sign = type == DataType::s4 ? 8 : 0;
  for (std::size_t i = first; i < first + count; ++i) {
    const int half = std::to_integer<int>(tensor[i / 2] >> (i % 2 * 4)) & 0x0f;
    *values++ = static_cast<std::byte>((half ^ sign) - sign);
  }
}

bool is_copied_on(DenseCopies::Side side, const Parameter& tensor) {
  return !tensor.is_stored_as_filled() && (tensor.role == Role::output) == (side == DenseCopies::Side::outputs);
}

}  // namespace

std::size_t DenseCopies::bytes() const {
  std::size_t bytes = 0;
  for (const Parameter& tensor : parameters_) bytes += tensor.is_stored_as_filled() ? 0 : size_in_bytes(tensor.desc);
  return bytes;
}

Buffers DenseCopies::in_place_of(const Buffers& stored) {
  Buffers dense = stored;
  copies_.resize(parameters_.size());
  for (std::size_t place = 0; place < parameters_.size(); ++place) {
    if (parameters_[place].is_stored_as_filled()) continue;
    copies_[place].resize(size_in_bytes(parameters_[place].desc));
    dense.tensors[place] = copies_[place].data();
  }
  return dense;
}

void DenseCopies::copy(Side side, const Buffers& stored, Target target) {
  for (std::size_t place = 0; place < parameters_.size(); ++place) {
    const Parameter& view = parameters_[place];
    if (!is_copied_on(side, view)) continue;
    std::byte* next = in_place_of(stored).at(place);
    std::byte* const tensor = stored.at(place);
    visit_runs(view, [&](std::size_t offset, std::size_t bytes) {
      if (!is_four_bit(view.stored_type)) {
        target == Target::copies ? std::memcpy(next, tensor + offset, bytes)
                                 : std::memcpy(tensor + offset, next, bytes);
      } else {
        target == Target::copies ? unpack_halves(tensor, offset, bytes, view.stored_type, next)
                                 : pack_halves(next, bytes, tensor, offset);
      }
      next += bytes;
    });
  }
}

// NaN and large numbers show in any result that takes them in, and a kernel in place that works on the gaps changes
// some of many different values.
void DenseCopies::fill_gaps(const Pass& pass, ValuePools& values, const Buffers& stored) const {
  constexpr std::array junk{std::byte{0x7b}, std::byte{0xff}};
  for (std::size_t place = 0; place < parameters_.size(); ++place) {
    if (!is_copied_on(Side::inputs, parameters_[place])) continue;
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
    if (!is_copied_on(Side::outputs, view)) continue;
    std::optional<std::size_t> changed;
    std::size_t gap = 0;
    const auto inspect_up_to = [&](std::size_t end, std::size_t run_bytes) {
      for (; gap < end && !changed; ++gap) {
        if (stored.at(place)[gap] != (view.overwrites ? stored.at(*view.overwrites)[gap] : pass.poison)) changed = gap;
      }
      gap = end + run_bytes;
    };
    visit_runs(view, inspect_up_to);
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
