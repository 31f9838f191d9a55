#include "reference/core/strips.hpp"

#include <cstring>

#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

template <class Element>
void gather_run(const Element* from, const Run run, Element* to) {
  // Runs are often one block long, and then a copy of a fixed size beats a call of memcpy or memset.
  constexpr std::size_t block = 8;
  std::size_t i = 0;
  if (run.stride == 0 && run.length >= 8 * block) {
    for_each_lane(run.length, [to, value = *from](std::size_t place) { to[place] = value; });
    return;
  }
  if (run.stride == 0) {
    for (const Element value = *from; i + block <= run.length; i += block) std::fill_n(to + i, block, value);
  } else if (run.stride == 1 && run.length <= 2 * block) {
    for (; i + block <= run.length; i += block) std::memcpy(to + i, from + i, block * sizeof(Element));
  } else if (run.stride == 1) {
    std::copy_n(from, run.length, to);
    return;
  }
  for (; i < run.length; ++i) to[i] = from[static_cast<std::int64_t>(i) * run.stride];
}

template <class Action>
void with_element(std::size_t bytes, const Action& action) {
  switch (bytes) {
    case 1: return action(std::uint8_t{});
    case 2: return action(std::uint16_t{});
    case 4: return action(std::uint32_t{});
    default: return action(std::uint64_t{});
  }
}

}  // namespace

Strips::Strips(const Layout& walked, const Layout& partner)
    : walked_(walked), partner_(partner), outer_(walked.axes()), reach_(walked.dims().size(), 1), origin_(reach_) {
  if (walked.size() == 0) {
    count_ = 0;
    return;
  }
  // Take as many of the innermost axes as fit in a strip, and call that a row. A strip is then as many rows as fit.
  constexpr auto room = static_cast<std::int64_t>(max_size);
  while (!outer_.empty() && outer_.back().extent <= room / row_size_) {
    row_size_ *= outer_.back().extent;
    pattern_.insert(pattern_.begin(), outer_.back());
    outer_.pop_back();
  }
  if (!outer_.empty()) {
    const Axis rows = outer_.back();
    rows_ = rows.extent;
    rows_per_strip_ = room / row_size_;
    pattern_.insert(pattern_.begin(), {rows.dim, rows_per_strip_, rows.step, rows.stride});
    outer_.back() = {rows.dim, (rows_ + rows_per_strip_ - 1) / rows_per_strip_, rows.step * rows_per_strip_,
                     rows.stride * rows_per_strip_};
  }
  for (const Axis& axis : outer_) count_ *= axis.extent;

  const auto only_repeats = [&](const Axis& axis) {
    return axis.extent == 1 || (partner.dims()[axis.dim] == 1 && !walked.is_padded(axis.dim));
  };
  is_steady_ = count_ > 1 && std::ranges::all_of(outer_, only_repeats);
  pattern_.erase(pattern_.begin(), std::find_if_not(pattern_.begin(), pattern_.end(), only_repeats));
  for (const Axis& axis : pattern_) {
    period_ *= static_cast<std::size_t>(axis.extent);
    reach_[axis.dim] += (axis.extent - 1) * axis.step;
  }
}

void Strips::seek(std::int64_t strip) {
  const std::int64_t first_row = outer_.empty() ? 0 : strip % outer_.back().extent * rows_per_strip_;
  size_ = static_cast<std::size_t>(std::min(rows_per_strip_, rows_ - first_row) * row_size_);
  start_ = 0;
  std::fill(origin_.begin(), origin_.end(), 0);
  std::for_each(outer_.rbegin(), outer_.rend(), [&](const Axis& axis) {
    const std::int64_t digit = strip % axis.extent;
    strip /= axis.extent;
    start_ += digit * axis.stride;
    origin_[axis.dim] += digit * axis.step;
  });
  base_ = partner_.broadcast_offset_of(origin_);

  next_key_.clear();
  for (std::size_t dim = 0; dim < origin_.size(); ++dim) {
    const bool crosses_partners = reach_[dim] > 1 && partner_.dims()[dim] != 1;
    const std::int64_t remaining = std::clamp<std::int64_t>(walked_.dims()[dim] - origin_[dim], 0, reach_[dim]);
    next_key_.push_back(crosses_partners ? origin_[dim] % partner_.block_size(dim) : 0);
    next_key_.push_back(walked_.is_padded(dim) ? remaining : 0);
  }
  if (next_key_ == key_) return;
  key_.swap(next_key_);
  find_runs();
}

void Strips::find_runs() {
  runs_.clear();
  padding_.clear();
  // What each position along a dimension adds to the partner's offset; nothing for padding.
  std::vector<std::vector<std::optional<std::int64_t>>> shares(origin_.size());
  for (std::size_t dim = 0; dim < origin_.size(); ++dim) {
    const bool broadcast = partner_.dims()[dim] == 1;
    const std::int64_t first = broadcast ? 0 : partner_.offset_along(dim, origin_[dim]);
    shares[dim].resize(static_cast<std::size_t>(reach_[dim]));
    std::int64_t position = origin_[dim];
    for (std::optional<std::int64_t>& share : shares[dim]) {
      if (walked_.is_padded(dim) && position >= walked_.dims()[dim]) break;
      share = broadcast ? 0 : partner_.offset_along(dim, position) - first;
      ++position;
    }
  }

  // Count through the pattern's axes as digits. The loop over `i` covers the innermost axis.
  const Axis inner = pattern_.empty() ? Axis{0, 1, 1, 1} : pattern_.back();
  Index digits(pattern_.size(), 0);
  Index along(origin_.size(), 0);
  for (std::size_t position = 0; position < period_;) {
    std::optional<std::int64_t> others = 0;
    for (std::size_t dim = 0; dim < along.size() && others; ++dim) {
      const auto& share = shares[dim][static_cast<std::size_t>(along[dim])];
      if (dim != inner.dim) others = share ? std::optional(*others + *share) : std::nullopt;
    }
    for (std::int64_t i = 0; i < inner.extent; ++i, ++position) {
      const auto& share = shares[inner.dim][static_cast<std::size_t>(along[inner.dim] + i * inner.step)];
      if (others && share) {
        append(position, *others + *share);
      } else if (!padding_.empty() && padding_.back().start + padding_.back().length == position) {
        ++padding_.back().length;
      } else {
        padding_.push_back({position, 1, 0, 0});
      }
    }
    for (std::size_t axis = std::max<std::size_t>(pattern_.size(), 1) - 1; axis-- > 0;) {
      along[pattern_[axis].dim] += pattern_[axis].step;
      if (++digits[axis] < pattern_[axis].extent) break;
      along[pattern_[axis].dim] -= pattern_[axis].extent * pattern_[axis].step;
      digits[axis] = 0;
    }
  }
}

void Strips::append(std::size_t position, std::int64_t partner) {
  if (!runs_.empty() && runs_.back().start + runs_.back().length == position) {
    Run& run = runs_.back();
    if (run.length == 1) run.stride = partner - run.partner;
    if (partner == run.partner + static_cast<std::int64_t>(run.length) * run.stride) {
      ++run.length;
      return;
    }
  }
  runs_.push_back({position, 1, partner, 0});
}

// A period starts with an element, unless it is all padding.
const Run& Strips::run_before(std::size_t place) const {
  return *std::prev(std::ranges::upper_bound(runs_, place, {}, &Run::start));
}

std::optional<std::size_t> Strips::element_near(std::size_t place) const {
  if (runs_.empty()) return std::nullopt;
  const std::size_t within = place % period_;
  const Run& run = run_before(within);
  return place - within + run.start + (within - run.start) % run.length;
}

std::size_t Strips::partner_of(std::size_t element) const {
  if (element >= period_) element %= period_;
  const Run& run = run_before(element);
  return static_cast<std::size_t>(base_ + run.partner + static_cast<std::int64_t>(element - run.start) * run.stride);
}

std::size_t Strips::elements_per_partner() const {
  if (runs_.empty() || has_padding() || period_ < size_) return 0;
  const std::size_t length = runs_.front().length;
  return std::ranges::all_of(runs_, [=](const Run& run) { return run.stride == 0 && run.length == length; }) ? length
                                                                                                             : 0;
}

void Strips::zero_padding(void* elements, std::size_t element_bytes) const {
  for_each_padding([&](std::size_t start, std::size_t length) {
    std::memset(static_cast<std::byte*>(elements) + start * element_bytes, 0, length * element_bytes);
  });
}

void Strips::repeat_period(void* elements, std::size_t element_bytes) const {
  auto* bytes = static_cast<std::byte*>(elements);
  const std::size_t total = size_ * element_bytes;
  std::size_t done = period() * element_bytes;
  // Doubling a very short period would take many small copies, each of which waits for the one before.
  using Words [[gnu::aligned(1), gnu::may_alias]] = std::uint64_t;
  constexpr std::size_t pair_bytes = 2 * sizeof(Words);
  for (; done < total; done *= 2) {
    if (done == pair_bytes && total % pair_bytes == 0) {
      auto* const words = static_cast<Words*>(elements);
      return for_each_lane(total / pair_bytes, [words, first = words[0], second = words[1]](std::size_t i) {
        words[2 * i] = first;
        words[2 * i + 1] = second;
      });
    }
    std::memcpy(bytes + done, bytes, std::min(done, total - done));
  }
}

void Strips::gather(const void* partners, void* elements, std::size_t element_bytes) const {
  if (!padding_.empty()) std::memset(elements, 0, period() * element_bytes);
  with_element(element_bytes, [&]<class Element>(Element) {
    for_each_run([&](const Run run) {
      gather_run(static_cast<const Element*>(partners) + run.partner, run, static_cast<Element*>(elements) + run.start);
    });
  });
}

void Strips::gather_cyclic(const void* partners, std::size_t cycle, void* elements, std::size_t element_bytes) const {
  if (!padding_.empty()) std::memset(elements, 0, period() * element_bytes);
  const auto end = static_cast<std::int64_t>(cycle);
  with_element(element_bytes, [&]<class Element>(Element) {
    std::int64_t cycle_start = 0;  // Kept, since a division costs more than a short run does.
    for_each_run([&](Run run) {
      if (run.stride < 0) run.stride = run.stride % end + end;
      // In pieces, each of which stays within one cycle.
      for (const std::size_t stop = run.start + run.length; run.start < stop; run.start += run.length) {
        if (run.partner < cycle_start || run.partner >= cycle_start + end) cycle_start = run.partner / end * end;
        const std::int64_t place = run.partner - cycle_start;
        if (run.stride > 0) {
          run.length = std::min(stop - run.start, static_cast<std::size_t>((end - 1 - place) / run.stride) + 1);
        }
        gather_run(static_cast<const Element*>(partners) + place, run, static_cast<Element*>(elements) + run.start);
        run.partner += static_cast<std::int64_t>(run.length) * run.stride;
      }
    });
  });
}

}  // namespace benchjit::reference
