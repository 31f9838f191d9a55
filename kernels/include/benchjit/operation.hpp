// What all operations share: create one once, then call it from any number of threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "benchjit/code.hpp"
#include "benchjit/isa.hpp"

namespace benchjit {

namespace engine {
struct Computation;
class Callable;
}  // namespace engine

enum class Direction : std::uint8_t { forward, backward };

// Names one of an operation's tensors, by oneDNN's argument number.
enum class Arg : std::int32_t {
  src = 1,
  src1 = 2,
  condition = 3,
  dst = 17,
  weights = 33,
  packed_weights = 34,  // What Matmul::pack wrote. oneDNN has no such argument.
  bias = 41,
  mean = 49,
  variance = 50,
  scale = 51,
  shift = 52,
  diff_src = 129,
  diff_dst = 145,
  diff_weights = 161,
  diff_scale = 255,
  diff_shift = 256,
};

inline constexpr std::int32_t scales_arg_base = 4096;
inline constexpr std::int32_t zero_points_arg_base = 8192;
inline constexpr std::int32_t post_op_arg_base = 32768;

constexpr Arg scales_of(Arg tensor) { return Arg{scales_arg_base + static_cast<std::int32_t>(tensor)}; }
constexpr Arg zero_points_of(Arg tensor) { return Arg{zero_points_arg_base + static_cast<std::int32_t>(tensor)}; }

// The `src1`, `condition` or `weights` of the post-op with this index.
constexpr Arg of_post_op(std::size_t index, Arg tensor) {
  return Arg{post_op_arg_base * static_cast<std::int32_t>(index + 1) + static_cast<std::int32_t>(tensor)};
}

// The argument's name in messages, such as `src`, `dst_scales` or `post_op2_src1`.
std::string name(Arg arg);

// A tensor to pass to a call. The address needs only its element's alignment. An output is written through it, although
// it is const.
struct Argument {
  Arg arg;
  const void* address;
};

struct Options {
  std::optional<Isa> isa = std::nullopt;      // The CPU's best by default. Any ISA can be generated for.
  std::optional<int> threads = std::nullopt;  // The most threads for a call; OpenMP's count by default.

  bool operator==(const Options&) const = default;
};

class Operation {
 public:
  // The arguments come in any order, and those that the operation doesn't take are ignored. `scratch` points to
  // scratch_bytes() bytes, of any content and alignment, that no other call is using. If it is null, the call allocates
  // its own.
  // Throws std::invalid_argument for a missing tensor, and std::runtime_error if the CPU lacks the ISA.
  void operator()(std::span<const Argument> arguments, void* scratch = nullptr, Caller* caller = nullptr) const;
  void operator()(std::initializer_list<Argument> arguments, void* scratch = nullptr) const {
    (*this)(std::span(arguments), scratch);
  }

  std::size_t scratch_bytes() const;
  std::string_view impl() const;
  std::vector<const Code*> code() const;

  // For a test: the offsets in this tensor, in elements, at which one thread's share ends and the next begins.
  std::vector<std::int64_t> share_starts(Arg tensor) const;

 protected:
  Operation(const engine::Computation& computation, const Options& options);
  explicit Operation(std::shared_ptr<const engine::Callable> program) : program_(std::move(program)) {}
  const engine::Callable& program() const { return *program_; }

 private:
  std::shared_ptr<const engine::Callable> program_;
};

}  // namespace benchjit
