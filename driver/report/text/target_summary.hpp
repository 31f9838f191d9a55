// Results counted and averaged by where they ran: ISA, backend and threads.
#pragma once

#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <tuple>

#include "driver/model/report.hpp"
#include "driver/report/text/table.hpp"

namespace benchjit::driver {

class GeometricMean {
 public:
  // Only what is positive counts.
  void add(double value) {
    if (!(value > 0)) return;
    log_sum_ += std::log(value);
    ++count_;
  }

  std::size_t count() const { return count_; }
  double value() const { return count_ == 0 ? 0 : std::exp(log_sum_ / static_cast<double>(count_)); }

 private:
  double log_sum_ = 0;
  std::size_t count_ = 0;
};

// Sorts ISAs from the oldest to the newest, and others' names after ours.
struct TargetKey {
  explicit TargetKey(const Result& result);

  std::string backend;
  std::size_t isa_rank;
  std::string isa;
  int threads;

  bool operator<(const TargetKey& other) const {
    return std::tie(backend, isa_rank, isa, threads) <
           std::tie(other.backend, other.isa_rank, other.isa, other.threads);
  }
};

class TargetSummary {
 public:
  void add(const Result& result);

  bool empty() const { return totals_.empty(); }
  Table table() const;

 private:
  struct Totals {
    Tally tally;
    GeometricMean ns;
    GeometricMean gbps;
    GeometricMean over_limit;
  };

  std::map<TargetKey, Totals> totals_;
};

}  // namespace benchjit::driver
