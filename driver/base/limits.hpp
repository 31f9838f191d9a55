// The most input that a run takes. Each is far above real use, and is listed in docs/batch-files.md.
#pragma once

#include <cstddef>

namespace benchjit::driver::limits {

inline constexpr std::size_t line_bytes = std::size_t{1} << 20;
inline constexpr std::size_t token_bytes = std::size_t{1} << 16;
inline constexpr std::size_t name_bytes = 1024;
// In all batch files together. A file counts each time that it is read.
inline constexpr std::size_t batch_bytes = std::size_t{1} << 29;
inline constexpr std::size_t include_depth = 32;
inline constexpr std::size_t includes = 100'000;
inline constexpr std::size_t problems = 4'000'000;
inline constexpr std::size_t pattern_bytes = 1024;
inline constexpr std::size_t pattern_repeats = 1000;
inline constexpr int threads = 1024;
inline constexpr int ulp = 1 << 30;
inline constexpr int shards = 65'536;

}  // namespace benchjit::driver::limits
