// The options that every driver shares, as they stand when a problem is read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "benchjit/isa.hpp"
#include "driver/model/allowances.hpp"

namespace benchjit::driver {

enum class Mode : std::uint8_t { check, perf, fast_perf, list, generate, run };
enum class Strictness : std::uint8_t { exact, loose };
enum class ColdCache : std::uint8_t { none, weights, all };

struct Backend {
  enum class Kind : std::uint8_t { jit, ref, peer, plugin };

  Kind kind = Kind::jit;
  std::string name = "jit";  // As the user wrote it: a peer's name, or a plugin's path.

  bool operator==(const Backend&) const = default;
};

struct Settings {
  Mode mode = Mode::check;
  std::vector<Isa> isas;  // `native` and `all` resolved. A named ISA is here even if the CPU lacks it.
  std::vector<Backend> backends{Backend{}};
  std::vector<int> threads;  // Empty for OpenMP's count.
  std::uint64_t seed = 0;
  std::optional<Strictness> check;  // Empty for each backend's default.
  Allowances allowances;
  std::optional<double> timeout_seconds;
  std::optional<double> max_ms_per_problem;
  std::optional<std::int64_t> fixed_calls;
  ColdCache cold_cache = ColdCache::none;
  std::vector<std::string> keep_impls;
  std::vector<std::string> skip_impls;
  std::string buffer_prefix;
  std::string dump_prefix;
  std::string dump_code_folder;
  std::string perf_template;
  bool canonical = false;
  int verbosity = 0;

  bool operator==(const Settings&) const = default;
};

}  // namespace benchjit::driver
