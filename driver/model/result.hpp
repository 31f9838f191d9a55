// The outcome of one problem on one backend, ISA and thread count, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "benchjit/data_type.hpp"
#include "benchjit/isa.hpp"
#include "driver/model/accuracy.hpp"
#include "driver/model/check.hpp"

namespace benchjit::driver {

// A result is mistrusted when no fault was found, but too few of its values could be judged for that to mean much.
enum class Status : std::uint8_t { passed, mistrusted, failed, skipped, listed };

// 64-bit integers don't fit a double. Text is for values that are no number, such as a register's bytes.
using Value = std::variant<double, std::int64_t, std::uint64_t, std::string>;

struct Mismatch {
  std::string tensor;
  std::vector<std::int64_t> index;
  std::vector<std::pair<std::string, Value>> inputs;
  Value expected;
  Value got;
  // Of the tensor and the inputs, by name, so that each number can be printed in its type's shortest form.
  std::vector<std::pair<std::string, DataType>> types{};
  std::optional<double> ulp{};  // How far `got` is from `expected`, where both are finite.
  bool never_written = false;   // `got` is still the poison.
};

struct Mismatches {
  std::uint64_t count = 0;
  std::uint64_t compared = 0;
  std::vector<Mismatch> first;
  std::optional<Allowances> covered_by{};  // What would have let them all through.
  bool after_timing = false;               // The kernel was right until it had been timed.
};

enum class ViolationKind : std::uint8_t { memory, abi, isa, crash, hang };

struct Violation {
  ViolationKind kind;
  std::string detail;
};

struct Interval {
  double low = 0;
  double high = 0;
};

// What one process measured.
struct RunTiming {
  double median_ns = 0;
  double limit_ns = 0;
};

struct Timing {
  double median_ns = 0;
  double min_ns = 0;
  double mean_ns = 0;
  Interval ci95_ns;
  std::vector<double> samples_ns;
  double gbps = 0;
  double limit_ns = 0;
  double create_ns = 0;
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
  std::vector<RunTiming> runs{};  // Empty unless repeated runs were merged.

  // Even the whole range of five samples holds the median less than 95% of the time.
  bool has_interval() const { return runs.size() > 1 || samples_ns.size() >= 6; }
};

struct Result {
  std::string id;
  std::string driver;
  std::string backend;
  std::string isa;                 // A peer reports the ISA that it really used, which need not be one of ours.
  std::optional<Isa> asked_isa{};  // For its repro line. No report has it.
  int threads = 1;
  std::string impl;
  Status status = Status::passed;
  std::string reason;
  bool missing = false;  // Skipped, though it was asked for and is valid: this machine can't run it.
  Check check{};
  bool isa_audited = true;
  std::string repro;
  std::vector<std::pair<std::string, std::string>> problem;  // `desc`, `name`, the driver's options, `cold-cache`.
  std::vector<std::pair<std::string, std::string>> timing_line_fields{};  // Its Description's. No report has them.
  Mismatches mismatches;
  std::vector<Violation> violations;
  std::optional<Timing> timing;
  std::optional<Accuracy> accuracy{};
  double elapsed_ms = 0;

  // It ran, and nothing wrong was found. Only such a result has a timing.
  bool is_faultless() const { return status == Status::passed || status == Status::mistrusted; }
};

}  // namespace benchjit::driver
