// The guarded buffers of one worker, and where a problem's tensors lie in them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "driver/harness/activity.hpp"
#include "driver/harness/guarded_buffer.hpp"
#include "driver/model/trial.hpp"

namespace benchjit::driver {

struct TooLarge : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Placement : std::uint8_t { against_end, against_start, misaligned };

// Bytes beside each tensor that may be read.
struct Slack {
  std::size_t before = 0;
  std::size_t after = 0;
};

struct Needs {
  std::size_t scratch = 0;
  std::size_t spare = 0;      // For a memo, or for cold copies.
  std::size_t elsewhere = 0;  // What the trial allocates for itself.
  std::size_t least = 0;      // For each buffer.
};

class Workspace {
 public:
  // The functions below are about these tensors. Throws TooLarge, which gives the size.
  void reserve(std::span<const Tensor> tensors, const Needs& needs);

  // The buffers for a trial, in which each tensor has a place of its own. `seed` varies misalignments and canaries.
  Buffers place(Placement placement, Slack slack, std::uint64_t seed);

  void seal_inputs();

  // The buffers for a kernel. Each output, and the scratch, holds `poison`, or else the input that it overwrites.
  Buffers prepare_call(std::size_t scratch_bytes, std::byte poison);

  // Reports and undoes what a call wrote outside its outputs.
  void inspect(Findings& findings);

  // What a kernel sees, for making sense of a fault.
  void publish(Activity& activity) const;

  std::span<std::byte> spare(std::size_t bytes);

 private:
  static constexpr std::size_t scratch_slot = max_tensors;
  static constexpr std::size_t spare_slot = max_tensors + 1;
  using Sizes = std::array<std::size_t, max_tensors + 2>;

  void make_room(const Sizes& needed, std::size_t elsewhere);
  void place_one(std::size_t slot, std::size_t bytes, std::size_t alignment);

  std::array<GuardedBuffer, max_tensors + 2> buffers_;
  std::vector<Tensor> tensors_;
  bool has_scratch_ = false;
  Placement placement_ = Placement::against_end;
  Slack slack_;
  std::uint64_t seed_ = 0;
};

}  // namespace benchjit::driver
