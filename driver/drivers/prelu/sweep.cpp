#include "driver/drivers/prelu/sweep.hpp"

#include <algorithm>

#include "driver/base/parallel.hpp"

namespace benchjit::driver {

void for_each_strip_of(const reference::Layout& walked, const reference::Layout& partner,
                       const std::function<void(const reference::Strips&)>& visit) {
  const reference::Strips unvisited(walked, partner);
  in_parallel(static_cast<std::size_t>(unvisited.count()), reference::Strips::max_size, [&](const Share& share) {
    reference::Strips strips = unvisited;
    for (std::size_t strip = share.begin; strip < share.end; ++strip) {
      strips.seek(static_cast<std::int64_t>(strip));
      visit(strips);
    }
  });
}

PreluSweep::PreluSweep(const PreluTensors& tensors, int threads)
    : tensors_(tensors), threads_(threads), by_thread_(static_cast<std::size_t>(threads)) {}

template <class VisitOnThread>
void PreluSweep::sweep(int threads, const VisitOnThread& visit) {
  const auto reference_of = [&](std::size_t thread) -> reference::Prelu& {
    if (!by_thread_[thread]) by_thread_[thread] = std::make_unique<reference::Prelu>(tensors_.truth);
    return *by_thread_[thread];
  };
  const auto strips = static_cast<std::size_t>(reference_of(0).strips().count());
  const auto visit_share = [&](const Share& share) {
    reference::Prelu& reference = reference_of(share.thread);
    for (std::size_t strip = share.begin; strip < share.end; ++strip) {
      reference.strips().seek(static_cast<std::int64_t>(strip));
      visit(reference, share.thread);
    }
  };
  if (strips > 0) in_parallel(strips, 2 * tensors_.bytes_of(PreluTensors::src) / strips, visit_share, threads);
}

void PreluSweep::for_each_strip(const Visit& visit) {
  sweep(threads_, [&](reference::Prelu& at_strip, std::size_t) { visit(at_strip); });
}

// Each thread has sums of its own, which pays only while they are few beside the terms.
int PreluSweep::summing_threads() const {
  const std::int64_t terms_per_sum =
      tensors_.truth.src.size() / std::max<std::int64_t>(tensors_.truth.weights.size(), 1);
  return static_cast<int>(std::clamp<std::int64_t>(terms_per_sum / 8, 1, threads_));
}

std::size_t PreluSweep::sums_bytes() const {
  // Beyond any machine, and small enough that adding sizes to it can't overflow.
  constexpr std::int64_t most = std::int64_t{1} << 56;
  return static_cast<std::size_t>(std::min(tensors_.truth.weights.size() * summing_threads(), most)) *
         sizeof(reference::Sum);
}

std::vector<reference::Sum> PreluSweep::sum_terms(const reference::PreluInputs& inputs, const Visit& visit) {
  const auto count = static_cast<std::size_t>(tensors_.truth.weights.size());
  std::vector<std::vector<reference::Sum>> sums(static_cast<std::size_t>(summing_threads()));
  sums[0].resize(count);
  sweep(summing_threads(), [&](reference::Prelu& at_strip, std::size_t thread) {
    sums[thread].resize(count);
    at_strip.add_terms(inputs, sums[thread]);
    visit(at_strip);
  });
  for (std::size_t thread = 1; thread < sums.size(); ++thread) {
    for (std::size_t i = 0; i < sums[thread].size(); ++i) sums[0][i].add(sums[thread][i]);
  }
  return std::move(sums[0]);
}

}  // namespace benchjit::driver
