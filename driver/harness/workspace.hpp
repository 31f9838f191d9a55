// The guarded buffers of one worker, and where a problem's tensors lie in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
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

struct Placement {
  enum class Kind : std::uint8_t {
    against_end,
    against_start,
    before_read_only,  // What lies past the end may be read, but even writing back what was read faults.
    odd,               // Each tensor starts an odd number of elements into a cache line.
    anywhere,          // Or any number.
    in_step,           // All start `offset` bytes into a line, or as near as their elements allow.
    staggered          // Each starts some elements further than the one before.
  };

  Kind kind;
  std::size_t offset = 0;
};

// Bytes beside each tensor that may be read.
struct Margins {
  std::size_t before = 0;
  std::size_t after = 0;
};

struct Needs {
  std::size_t scratch = 0;
  std::size_t spare = 0;              // For a memo, or for cold copies.
  std::size_t elsewhere = 0;          // What the trial allocates for itself.
  std::size_t least = 0;              // For each buffer.
  std::vector<std::size_t> packed{};  // For each kernel whose packed weights must be there at the same time.
};

class Workspace {
 public:
  // The functions below are about these tensors. Throws TooLarge, which gives the size.
  void reserve(std::span<const Tensor> tensors, const Needs& needs);

  // The buffers for a trial, in which each tensor has a place of its own. `seed` varies misalignments and canaries.
  Buffers place(Placement placement, Margins margins, std::uint64_t seed);

  void seal_inputs();

  // Of sealed inputs. A second time undoes it.
  void invert_all_inputs_but_weights();

  // The buffers for a kernel. Each output, and the scratch, holds `poison`, or else the input that it overwrites.
  Buffers prepare_call(std::size_t scratch_bytes, std::byte poison);

  // One of Needs::packed, holding `poison`; null for no bytes. It lasts through `prepare_call`, and the functions
  // below are about the last one.
  void* prepare_packed(std::size_t which, std::size_t bytes, std::byte poison);
  void seal_packed();

  // Reports and undoes what a call wrote outside its outputs.
  void inspect(Findings& findings);

  // What a kernel sees, for making sense of a fault.
  void publish(Activity& activity);

  std::span<std::byte> spare(std::size_t bytes, Pages pages = Pages::huge);

 private:
  // Places among the buffers.
  static constexpr std::size_t scratch_buffer = 0;
  static constexpr std::size_t spare_buffer = 1;
  static constexpr std::size_t first_tensor_buffer = 2;  // The packed weights follow the tensors.

  GuardedBuffer& buffer_of(std::size_t tensor) { return buffers_[first_tensor_buffer + tensor]; }
  void make_room(const std::vector<std::size_t>& needed, std::size_t elsewhere);
  void place_one(std::size_t buffer, std::size_t bytes, std::size_t alignment);

  std::deque<GuardedBuffer> buffers_;  // As many as any problem has needed.
  std::vector<Tensor> tensors_;
  bool has_scratch_ = false;
  GuardedBuffer* packed_ = nullptr;
  Placement placement_{Placement::Kind::against_end};
  Margins margins_;
  std::uint64_t seed_ = 0;
};

}  // namespace benchjit::driver
