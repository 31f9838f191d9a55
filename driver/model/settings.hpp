// The options that every driver shares, as they stand when a problem is read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "benchjit/cpu.hpp"
#include "benchjit/isa.hpp"
#include "driver/model/allowances.hpp"
#include "driver/model/backend.hpp"

namespace benchjit::driver {

enum class Mode : std::uint8_t { check, perf, fast_perf, list, generate, run };
enum class ColdTensors : std::uint8_t { none, weights, all };

// How a plain function takes its input and gives its result.
enum class Prototype : std::uint8_t { array, scalar, xmm, ymm, zmm };

struct ColdCache {
  ColdTensors tensors = ColdTensors::none;
  std::size_t tlb_bytes = 0;  // If any, the copies lie on small pages and take this much more memory.

  bool operator==(const ColdCache&) const = default;
};

// Keeps only the kernels whose impl contains one of the `parts`, or else skips just those. With no parts it does
// nothing.
struct ImplFilter {
  std::vector<std::string> parts;
  bool keeps = false;

  bool operator==(const ImplFilter&) const = default;
};

struct Settings {
  Mode mode = Mode::check;
  std::vector<Isa> isas;        // `native` and `all` resolved. A named ISA is here even if the CPU lacks it.
  std::vector<Isa> named_isas;  // Those of them that the user gave by our own names.
  std::vector<Backend> backends{Backend{}};
  Prototype prototype = Prototype::array;
  std::vector<int> threads;  // Empty for OpenMP's count.
  std::uint64_t seed = 0;
  std::optional<Rule> check;  // Empty for each backend's default.
  Allowances allowances;
  std::optional<double> timeout_seconds;
  std::optional<double> max_ms_per_problem;
  std::optional<std::int64_t> fixed_calls;
  bool checks_first = true;  // If not, a timed kernel is checked only afterwards.
  // Whether a plugin or function gets the extra passes that try every alignment, and every position in a row. Only
  // `explore` turns this off, so that it can run more problems.
  bool searches = true;
  ColdCache cold_cache;
  ImplFilter impl_filter;
  ImplFilter global_impl_filter;  // If set, it overrides `impl_filter`.
  bool fails_reference_impls = false;
  std::string buffer_prefix;
  std::string dump_prefix;
  std::string dump_code_folder;
  std::string perf_template;
  bool has_own_template = false;
  bool canonical = false;
  int verbosity = 0;

  const ImplFilter& filter_in_force() const {
    return global_impl_filter.parts.empty() ? impl_filter : global_impl_filter;
  }

  bool is_timed() const { return mode == Mode::perf || mode == Mode::fast_perf; }

  // Whether this ISA only stands for "the CPU's best", since nobody named it. A plugin or function may then use any
  // instruction that the CPU has.
  bool leaves_open(Isa isa) const { return isa == host_isa() && std::ranges::count(named_isas, isa) == 0; }

  bool operator==(const Settings&) const = default;
};

}  // namespace benchjit::driver
