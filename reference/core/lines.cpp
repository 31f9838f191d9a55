#include "reference/core/lines.hpp"

#include <algorithm>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {

Lines::Lines(Operand tensor, Index whole, std::size_t along)
    : tensor_(std::move(tensor)), whole_(std::move(whole)), along_(along), groups_(whole_) {
  for (std::size_t dim = 0; dim < groups_.size(); ++dim) {
    groups_[dim] /= std::max<std::int64_t>(tensor_.layout.dims()[dim], 1);
  }
}

std::int64_t Lines::count() const {
  std::int64_t lines = 1;
  for (std::size_t dim = 0; dim < whole_.size(); ++dim) lines *= dim == along_ ? 1 : whole_[dim];
  return lines;
}

std::int64_t Lines::start_of(std::int64_t line) const {
  std::int64_t offset = 0;
  for (std::size_t dim = whole_.size(); dim-- > 0 && line != 0;) {
    if (dim == along_) continue;
    offset += tensor_.layout.offset_along(dim, line % whole_[dim] / groups_[dim]);
    line /= whole_[dim];
  }
  return offset;
}

template <class Visit>
void Lines::for_each_element(void* const* addresses, const Stretch& own, const Visit& visit) const {
  const Layout& layout = tensor_.layout;
  with_format(tensor_.type, [&]<class Format>(Format) {
    auto* const line = static_cast<typename Format::Stored*>(addresses[tensor_.index]) + start_of(own.line);
    const std::int64_t stride = layout.offset_along(along_, 1);
    if (layout.block_size(along_) > 1) {
      for (std::size_t i = 0; i < own.size; ++i) {
        visit(i, line[layout.offset_along(along_, own.first + static_cast<std::int64_t>(i))]);
      }
    } else if (stride == 1) {
      for_each_lane(own.size, [visit, from = line + own.first](std::size_t i) { visit(i, from[i]); });
    } else {
      for (std::size_t i = 0; i < own.size; ++i) visit(i, line[(own.first + static_cast<std::int64_t>(i)) * stride]);
    }
  });
}

void Lines::read(void* const* addresses, const Stretch& at, double* values) const {
  const std::int64_t group = groups_[along_];
  const std::int64_t end = at.first + static_cast<std::int64_t>(at.size);
  const Stretch own{at.line, at.first / group, static_cast<std::size_t>((end - 1) / group - at.first / group + 1)};
  alignas(64) StretchValues stored;
  for_each_element(addresses, own, [to = static_cast<void*>(stored.data())]<class Stored>(std::size_t i, Stored value) {
    static_cast<Stored*>(to)[i] = value;
  });
  if (group == 1) return widen_all(tensor_.type, stored.data(), own.size, values);
  StretchValues shared;
  widen_all(tensor_.type, stored.data(), own.size, shared.data());
  for (std::size_t i = 0, done = 0; i < own.size; ++i) {
    const auto next =
        static_cast<std::size_t>(std::min((own.first + static_cast<std::int64_t>(i) + 1) * group, end) - at.first);
    for_each_lane(next - done, [to = values + done, value = shared[i]](std::size_t place) { to[place] = value; });
    done = next;
  }
}

void Lines::write(void* const* addresses, const Stretch& at, const double* values) const {
  alignas(64) StretchValues stored;
  round_all(values, at.size, tensor_.type, stored.data());
  for_each_element(addresses, at,
                   [from = static_cast<void*>(stored.data())]<class Stored>(std::size_t i, Stored& element) {
                     element = static_cast<const Stored*>(from)[i];
                   });
}

}  // namespace benchjit::reference
