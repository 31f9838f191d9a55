// Where a result ran: backend, ISA and threads.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <tuple>

#include "driver/model/result.hpp"

namespace benchjit::driver {

// Sorts ISAs from the oldest to the newest, and others' names after ours.
struct TargetKey {
  explicit TargetKey(const Result& result);

  std::string backend;
  std::size_t isa_rank;
  std::string isa;
  int threads;

  bool operator==(const TargetKey&) const = default;
  bool operator<(const TargetKey& other) const {
    return std::tie(backend, isa_rank, isa, threads) <
           std::tie(other.backend, other.isa_rank, other.isa, other.threads);
  }
};

// Its ISA, with its backend and thread count where those are needed among these targets.
std::string target_name(const TargetKey& target, const std::set<TargetKey>& among);

}  // namespace benchjit::driver
