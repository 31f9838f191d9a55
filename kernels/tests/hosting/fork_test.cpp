// The library in a program that forks, or that changes OpenMP's count.
#include <gtest/gtest.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "benchjit/reduction.hpp"
#include "row.hpp"

namespace benchjit {
namespace {

// Enough to be shared among threads.
constexpr std::size_t long_row = 1 << 20;

Reduction long_sum(const Options& options) {
  return Reduction({ReductionAlgorithm::sum, row(long_row), row(1)}, options);
}

bool adds_up(const Reduction& sum) {
  const std::vector<float> ones(long_row, 1);
  float total = 0;
  sum({{Arg::src, ones.data()}, {Arg::dst, &total}});
  return total == long_row;
}

auto running_threads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

// A hang ends in SIGALRM, sooner in the child of a child. Every test starts here, so this process has no threads.
bool holds_in_child(const std::function<bool()>& test, unsigned seconds = 10) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(seconds);
    _exit(test() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

void expect_with_two_threads(const std::function<bool(const Options&)>& test) {
  for (const Options& options : {Options{}, Options{.threads = 2}}) {
    const auto with_two = [&] {
      omp_set_num_threads(2);
      return test(options);
    };
    EXPECT_TRUE(holds_in_child(with_two, 20)) << (options.threads ? "a given count" : "OpenMP's count");
  }
}

TEST(Forks, AChildRunsAloneAfterTheLibraryHasStartedThreads) {
  expect_with_two_threads([](const Options& options) {
    const Reduction sum = long_sum(options);
    return adds_up(sum) && holds_in_child([&] { return adds_up(sum) && adds_up(long_sum(options)); });
  });
}

TEST(Forks, AChildThatLowersTheCountRunsAloneAfterTheProgramHasStartedThreads) {
  expect_with_two_threads([](const Options& options) {
    const Reduction sum = long_sum(options);
    int started = 0;
#pragma omp parallel reduction(+ : started)
    ++started;
    return started == 2 && holds_in_child([&] {
             omp_set_num_threads(1);
             return adds_up(sum);
           });
  });
}

TEST(Forks, AChildStartsItsOwnThreadsIfItsParentHadNone) {
  expect_with_two_threads([](const Options& options) {
    const Reduction sum = long_sum(options);
    return holds_in_child([&] { return adds_up(sum) && running_threads() == 2; });
  });
}

TEST(Forks, WithoutOneOnlyTheDefaultCountFollowsOpenMps) {
  expect_with_two_threads([](const Options& options) {
    const Reduction sum = long_sum(options);
    omp_set_num_threads(1);
    return adds_up(sum) && running_threads() == options.threads.value_or(1);
  });
}

}  // namespace
}  // namespace benchjit
