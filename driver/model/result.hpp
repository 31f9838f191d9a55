// The outcome of one problem on one backend, ISA and thread count, as plain data.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "benchjit/data_type.hpp"
#include "driver/model/accuracy.hpp"
#include "driver/model/check.hpp"
#include "driver/model/data_kinds.hpp"
#include "driver/model/deviations.hpp"
#include "driver/model/saved.hpp"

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
  // The types of the tensor and the inputs, by name, so that each number can be printed in its type's shortest form.
  std::vector<std::pair<std::string, DataType>> types{};
  std::optional<double> ulp{};  // How far `got` is from `expected`, where both are finite.
  bool never_written = false;   // `got` is still the junk that was there before the call.

  static void members(auto member) {
    member("tensor", &Mismatch::tensor, Saved::always);
    member("index", &Mismatch::index, Saved::always);
    member("inputs", &Mismatch::inputs, Saved::always);
    member("expected", &Mismatch::expected, Saved::always);
    member("got", &Mismatch::got, Saved::always);
    member("ulp", &Mismatch::ulp, Saved::exactly);
    member("never_written", &Mismatch::never_written, Saved::unless_default);
    member("types", &Mismatch::types, Saved::unless_default);
  }
};

struct Mismatches {
  std::uint64_t count = 0;
  std::uint64_t compared = 0;
  std::vector<Mismatch> first;
  std::optional<Allowances> covered_by{};  // The hint: allowances that would accept them all.
  bool after_timing = false;               // The kernel was right until it had been timed.
  bool comes_and_goes = false;             // It was right when the pass was repeated.
  std::optional<Mismatch> beyond_hints{};  // A mismatch too gross for a hint, unless it heads `first`.
  Deviations deviations{};                 // For joining a sweep's pieces. It isn't saved in reports.

  static void members(auto member) {
    member("count", &Mismatches::count, Saved::always);
    member("compared", &Mismatches::compared, Saved::always);
    member("first", &Mismatches::first, Saved::always);
    member("covered_by", &Mismatches::covered_by, Saved::always);
    member("after_timing", &Mismatches::after_timing, Saved::unless_default);
    member("comes_and_goes", &Mismatches::comes_and_goes, Saved::unless_default);
    member("beyond_hints", &Mismatches::beyond_hints, Saved::always);
  }
};

enum class ViolationKind : std::uint8_t { memory, abi, isa, crash, hang };

struct Violation {
  ViolationKind kind;
  std::string detail;

  static void members(auto member) {
    member("kind", &Violation::kind, Saved::required);
    member("detail", &Violation::detail, Saved::always);
  }
};

struct Interval {
  double low = 0;
  double high = 0;
};

// What one process measured.
struct RunTiming {
  double median_ns = 0;
  double limit_ns = 0;

  static void members(auto member) {
    member("median_ns", &RunTiming::median_ns, Saved::required);
    member("limit_ns", &RunTiming::limit_ns, Saved::always);
  }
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
  std::uint64_t operations = 0;  // Only a product's are counted.
  double gflops = 0;
  double pack_ns = 0;
  bool packed_stayed_warm = false;  // Under --cold-cache, since the kernel keeps its packed weights to itself.
  std::vector<RunTiming> runs{};    // Empty unless repeated runs were merged.

  // It takes six samples: even the whole range of five holds the median less than 95% of the time.
  bool has_interval() const { return runs.size() > 1 || samples_ns.size() >= 6; }

  // The merged runs, or this timing as the only one.
  std::vector<RunTiming> each_run() const {
    return runs.empty() ? std::vector<RunTiming>{{median_ns, limit_ns}} : runs;
  }

  static void members(auto member) {
    member("median_ns", &Timing::median_ns, Saved::required);
    member("min_ns", &Timing::min_ns, Saved::always);
    member("mean_ns", &Timing::mean_ns, Saved::always);
    member("ci95_ns", &Timing::ci95_ns, Saved::always);
    member("samples_ns", &Timing::samples_ns, Saved::always);
    member("gbps", &Timing::gbps, Saved::always);
    member("limit_ns", &Timing::limit_ns, Saved::always);
    member("create_ns", &Timing::create_ns, Saved::always);
    member("input_bytes", &Timing::input_bytes, Saved::always);
    member("output_bytes", &Timing::output_bytes, Saved::always);
    member("operations", &Timing::operations, Saved::unless_default);
    member("gflops", &Timing::gflops, Saved::unless_default);
    member("pack_ns", &Timing::pack_ns, Saved::unless_default);
    member("packed_stayed_warm", &Timing::packed_stayed_warm, Saved::unless_default);
    member("runs", &Timing::runs, Saved::unless_default);
  }
};

struct Result {
  std::string id;
  std::string driver;
  std::string backend;
  std::string isa;  // A peer reports the ISA that it really used, which need not be one of ours.
  int threads = 1;
  std::string impl;
  Status status = Status::passed;
  std::string reason;
  bool missing = false;  // Skipped, though it was asked for and is valid: this machine can't run it.
  Check check{};
  bool isa_audited = true;
  std::string repro;
  std::vector<std::pair<std::string, std::string>> problem;  // `desc`, `name`, the driver's options, `cold-cache`.
  Mismatches mismatches;
  std::string passes_with{};         // The hint, as an option.
  std::vector<DataErrors> errors{};  // For each kind of data, if only values were wrong.
  std::vector<Violation> violations;
  std::optional<Timing> timing;
  std::optional<Accuracy> accuracy{};
  double elapsed_ms = 0;
  std::uint32_t checked_calls = 0;  // A machine-independent measure of its check's cost. It isn't saved in reports.

  // It ran, and nothing wrong was found. Only such a result has a timing.
  bool is_faultless() const { return status == Status::passed || status == Status::mistrusted; }

  void conclude(Status outcome, std::string why) {
    status = outcome;
    reason = std::move(why);
    if (!is_faultless()) timing.reset();
  }

  // The totals of its sweep, or zeros if it isn't one.
  ErrorSummary swept() const { return accuracy ? accuracy->total() : ErrorSummary{}; }

  static void members(auto member) {
    member("id", &Result::id, Saved::required);
    member("driver", &Result::driver, Saved::always);
    member("backend", &Result::backend, Saved::always);
    member("isa", &Result::isa, Saved::always);
    member("threads", &Result::threads, Saved::always);
    member("impl", &Result::impl, Saved::always);
    member("status", &Result::status, Saved::required);
    member("reason", &Result::reason, Saved::always);
    member("missing", &Result::missing, Saved::unless_default);
    member("check", &Result::check, Saved::unless_default);
    member("isa_audited", &Result::isa_audited, Saved::unless_default);
    member("repro", &Result::repro, Saved::always);
    member("problem", &Result::problem, Saved::always);
    member("mismatches", &Result::mismatches, Saved::always);
    member("passes_with", &Result::passes_with, Saved::unless_default);
    member("errors", &Result::errors, Saved::unless_default);
    member("violations", &Result::violations, Saved::always);
    member("elapsed_ms", &Result::elapsed_ms, Saved::always);
    member("timing", &Result::timing, Saved::always);
    member("accuracy", &Result::accuracy, Saved::always);
  }
};

inline bool has_failure(std::span<const Result> results) {
  return std::ranges::count(results, Status::failed, &Result::status) != 0;
}

}  // namespace benchjit::driver
