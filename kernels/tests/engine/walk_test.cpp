#include "engine/core/walk.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "problems.hpp"

namespace benchjit::engine {
namespace {

void list_elements(const Walk& walk, const Call& call, std::size_t depth, std::int64_t start, Dims& elements) {
  if (depth == 0) {
    for (std::int64_t index = 0; index < call.length; ++index) elements.push_back(start + index);
    return;
  }
  for (std::int64_t turn = 0; turn < call.counts[depth - 1]; ++turn) {
    list_elements(walk, call, depth - 1, start + turn * walk.loops[depth - 1].stride.a, elements);
  }
}

RC_GTEST_PROP(Walk, SharesCoverEveryElementOnceInOrderAndDifferByAStretchAtMost, ()) {
  Walk walk;
  walk.length = 1 + any_below(40);
  walk.stretch = 1 + any_below(9);
  for (int loops = any_below(4); loops > 0; --loops) {
    walk.loops.push_back({2 + any_below(4), {walk.runs() * walk.length, 0}});
  }
  const int shares = 1 + any_below(7);

  Dims elements;
  Dims stretches;
  for (int share = 0; share < shares; ++share) {
    const std::size_t before = elements.size();
    for (const Call& call : share_of(walk, share, shares)) {
      list_elements(walk, call, walk.loops.size(), call.origin.a, elements);
    }
    stretches.push_back(std::count_if(elements.begin() + static_cast<std::ptrdiff_t>(before), elements.end(),
                                      [&](std::int64_t element) { return element % walk.length % walk.stretch == 0; }));
  }
  Dims every(static_cast<std::size_t>(walk.runs() * walk.length));
  std::iota(every.begin(), every.end(), 0);
  RC_ASSERT(elements == every);
  RC_ASSERT(std::ranges::max(stretches) - std::ranges::min(stretches) <= 1);
}

TEST(Walk, TheFirstShareTakesAnOddStretchUnlessItIsTheOnlyOne) {
  const auto first_length = [](std::int64_t stretches) {
    const std::vector<Call> calls = share_of({.length = stretches}, 0, 2);
    return calls.empty() ? 0 : calls.front().length;
  };
  EXPECT_EQ(first_length(5), 3);
  EXPECT_EQ(first_length(1), 0);
}

}  // namespace
}  // namespace benchjit::engine
