#include "sweep/sweep.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "problems.hpp"

namespace benchjit {
namespace {

void list_elements(const Sweep& sweep, const Call& call, std::size_t depth, std::int64_t start, Dims& elements) {
  if (depth == 0) {
    for (std::int64_t index = 0; index < call.length; ++index) elements.push_back(start + index);
    return;
  }
  for (std::int64_t turn = 0; turn < call.counts[depth - 1]; ++turn) {
    list_elements(sweep, call, depth - 1, start + turn * sweep.loops[depth - 1].stride.a, elements);
  }
}

RC_GTEST_PROP(Sweep, SharesCoverEveryElementOnceInOrderAndDifferByAStepAtMost, ()) {
  Sweep sweep;
  sweep.length = 1 + any_below(40);
  sweep.step = 1 + any_below(9);
  for (int loops = any_below(4); loops > 0; --loops) {
    sweep.loops.push_back({2 + any_below(4), {sweep.runs() * sweep.length, 0}});
  }
  const int shares = 1 + any_below(7);

  Dims elements;
  Dims steps;
  for (int share = 0; share < shares; ++share) {
    const std::size_t before = elements.size();
    for (const Call& call : share_of(sweep, share, shares)) {
      list_elements(sweep, call, sweep.loops.size(), call.origin.a, elements);
    }
    steps.push_back(std::count_if(elements.begin() + static_cast<std::ptrdiff_t>(before), elements.end(),
                                  [&](std::int64_t element) { return element % sweep.length % sweep.step == 0; }));
  }
  Dims every(static_cast<std::size_t>(sweep.runs() * sweep.length));
  std::iota(every.begin(), every.end(), 0);
  RC_ASSERT(elements == every);
  RC_ASSERT(std::ranges::max(steps) - std::ranges::min(steps) <= 1);
}

}  // namespace
}  // namespace benchjit
