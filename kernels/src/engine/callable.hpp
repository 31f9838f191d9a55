// What stands behind an Operation: one of the engine's programs, or a matmul.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "benchjit/cpu.hpp"
#include "benchjit/operation.hpp"

namespace benchjit::engine {

inline constexpr std::size_t scratch_alignment = 64;

// Its public members do what Operation's of the same names do.
class Callable {
 public:
  virtual ~Callable() = default;

  void operator()(std::span<const Argument> arguments, void* scratch, Caller* caller) const {
    require_isa();
    if (scratch == nullptr && aligned_scratch_bytes_ != 0) {
      return (*this)(arguments, std::make_unique_for_overwrite<std::byte[]>(scratch_bytes()).get(), caller);
    }
    run(arguments, aligned(scratch), caller);
  }

  std::size_t scratch_bytes() const {
    return aligned_scratch_bytes_ == 0 ? 0 : aligned_scratch_bytes_ + scratch_alignment - 1;
  }

  virtual std::string_view name() const = 0;
  virtual std::vector<const Code*> code() const = 0;
  virtual std::vector<std::int64_t> share_starts(Arg /*tensor*/) const { return {}; }

 protected:
  explicit Callable(Isa isa) : isa_(isa), runs_here_(host_supports(isa)) {}

  void require_scratch(std::int64_t bytes) { aligned_scratch_bytes_ = static_cast<std::size_t>(bytes); }

  void require_isa() const {
    if (!runs_here_) [[unlikely]] {
      throw std::runtime_error("this CPU lacks " + std::string(benchjit::name(isa_)));
    }
  }

  static std::byte* aligned(void* scratch) {
    return reinterpret_cast<std::byte*>((reinterpret_cast<std::uintptr_t>(scratch) + scratch_alignment - 1) &
                                        -scratch_alignment);
  }

 private:
  virtual void run(std::span<const Argument> arguments, std::byte* scratch, Caller* caller) const = 0;

  Isa isa_;
  bool runs_here_;
  std::size_t aligned_scratch_bytes_ = 0;
};

inline const void* address_of(Arg arg, std::span<const Argument> arguments) {
  const auto found = std::ranges::find(arguments, arg, &Argument::arg);
  if (found == arguments.end() || found->address == nullptr) [[unlikely]] {
    throw std::invalid_argument("the operation was called without " + benchjit::name(arg));
  }
  return found->address;
}

}  // namespace benchjit::engine
