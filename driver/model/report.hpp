// A run's results with what is known about the run, as plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "benchjit/cpu.hpp"
#include "driver/model/result.hpp"

namespace benchjit::driver {

// Raised only by a change that an older reader would misread. New fields don't raise it.
inline constexpr int report_schema = 1;

struct Host {
  std::string cpu;
  std::vector<std::string> isas;
  int cores = 0;
  Caches caches;
  std::string os;
};

struct Shard {
  int index = 1;
  int count = 1;
  std::string selection{};  // A hash of all shards' problems and settings, which tells one divided run from another.

  static void members(auto member) {
    member("index", &Shard::index, Saved::required);
    member("count", &Shard::count, Saved::required);
    member("selection", &Shard::selection, Saved::always);
  }
};

// What is known before the first result.
struct ReportHeader {
  std::string version;
  Host host;
  std::vector<std::string> command;
  std::uint64_t seed = 0;
  std::string started;        // UTC, as in 2026-01-31T12:00:00Z.
  std::vector<Shard> shards;  // One for each sharded run that the report holds.

  bool is_one_of_many_shards() const { return shards.size() == 1 && shards[0].count > 1; }
};

struct Report {
  ReportHeader header;
  std::vector<Result> results;
  std::vector<std::string> notes;
  bool complete = true;
  std::string source;  // Where it was read from.
};

struct Tally {
  std::size_t tests = 0;
  std::size_t passed = 0;
  std::size_t mistrusted = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  std::size_t listed = 0;
  std::size_t unchecked = 0;  // Passed without any check of their values.
  std::size_t relaxed = 0;    // Passed under less than the full check.
  std::size_t missing = 0;    // Skipped because this machine can't run them.

  void add(const Result& result);
};

Tally tally(std::span<const Result> results);

std::vector<const Result*> results_with(Status status, std::span<const Result> results);

// The number of calls that a name such as `gelu*12` stands for, if it gives one.
std::optional<std::uint64_t> call_count(const Result& result);

// `desc`, `name` or one of the driver's options; empty if the problem has no such field.
std::string_view problem_field(const Result& result, std::string_view key);

}  // namespace benchjit::driver
