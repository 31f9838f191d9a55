// Staging is the work before and after the product: engine programs that copy tensors into the forms that the tiles
// need. This file also describes where each tensor lies during a call.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/program.hpp"
#include "matmul/matrices.hpp"

namespace benchjit::matmul {

// Indices into Bases, which has the address of each buffer of a call. The caller's arguments follow these three.
inline constexpr std::size_t in_scratch = 0;
inline constexpr std::size_t in_packed = 1;
inline constexpr std::size_t in_slab = 2;  // A thread's own part of the scratch.
inline constexpr std::size_t first_argument = 3;
inline constexpr std::size_t max_arguments = 16 + 2 * max_post_ops;

using Bases = std::array<std::byte*, first_argument + max_arguments>;

// An Argument's address is const even for an output.
inline std::byte* writable(const void* address) { return static_cast<std::byte*>(const_cast<void*>(address)); }

struct Place {
  std::size_t buffer = in_scratch;
  std::int64_t offset = 0;
};

struct Placed {
  TensorDesc tensor;
  Place place;

  // The same bytes, as a row-major tensor.
  Placed as(Dims dims, DataType type) const { return {row_major(std::move(dims), type), place}; }
  Placed as(Dims dims) const { return as(std::move(dims), tensor.type); }
};

using BatchIndex = std::array<std::int64_t, max_rank - 2>;

// Gives the address of an element in a batch of matrices. In a blocked layout, it is right only for the first element
// of a block.
class Grid {
 public:
  Grid() = default;
  explicit Grid(const Placed& placed);
  explicit Grid(Place place) : place_(place) {}  // A grid that gives this one address for every element.

  std::byte* at(const Bases& bases, const BatchIndex& batch, std::int64_t row, std::int64_t column) const {
    std::int64_t offset = place_.offset + row * row_stride_ + column * column_stride_;
    for (std::size_t dim = 0; dim < batch_dims_; ++dim) offset += batch[dim] * batch_strides_[dim];
    return bases[place_.buffer] + offset;
  }

  std::int64_t row_stride() const { return row_stride_; }
  std::int64_t column_stride() const { return column_stride_; }

 private:
  Place place_;
  std::size_t batch_dims_ = 0;
  BatchIndex batch_strides_{};  // All strides are in bytes.
  std::int64_t row_stride_ = 0;
  std::int64_t column_stride_ = 0;
};

// A job for the engine: a computation, and where each of its operands lies.
struct Errand {
  struct Binding {
    Arg arg;
    Grid grid;
  };

  engine::OperandId operand(const Placed& placed) { return computation.argument(bind(Grid(placed)), placed.tensor); }
  engine::OperandId total(emit::Binary combine, const Placed& placed) {
    return computation.total(combine, placed.tensor, bind(Grid(placed)));
  }
  Arg bind(const Grid& grid);
  // Adds a step that widens s8 or u8 to words, and applies `finish` to each vector of them.
  void widen(engine::OperandId from, engine::OperandId to,
             const std::function<emit::Vec(emit::Vec)>& finish = std::identity());

  engine::Computation computation{"matmul"};
  std::vector<Binding> bindings{};
};

// An errand whose code has been generated.
class Task {
 public:
  Task(const Errand& errand, Isa isa, const engine::Team& team);

  // Each operand starts at the element of its grid that `batch`, `row` and `column` give.
  void run(const Bases& bases, std::byte* scratch, Caller* caller, const BatchIndex& batch = {}, std::int64_t row = 0,
           std::int64_t column = 0) const;

  const engine::Program& program() const { return *program_; }

 private:
  std::shared_ptr<const engine::Program> program_;
  std::vector<Errand::Binding> bindings_;
};

// Reserves `bytes` at the end of a buffer, and increases `buffer_bytes`, its size so far.
Place allocate(std::size_t buffer, std::int64_t& buffer_bytes, std::int64_t bytes);

// A list of tasks on whole tensors, which a call runs in order. It also tracks the arguments and scratch that they
// need.
class Staging {
 public:
  Staging(Isa isa, const engine::Team& team) : isa_(isa), team_(team) {}

  Placed argument(Arg arg, const TensorDesc& tensor);
  Placed temporary(const TensorDesc& tensor);
  Place room(std::int64_t bytes) { return allocate(in_scratch, scratch_bytes_, bytes); }
  void add(const Errand& errand);
  void rename_arguments(const auto& new_name) { std::ranges::transform(arguments_, arguments_.begin(), new_name); }

  void copy(const Placed& from, const Placed& to);
  Placed copied(const Placed& from, const TensorDesc& tensor);
  // Adds up the integers' terms along the dimensions in which `sums` is 1. The sums wrap around.
  void sum(const Placed& integers, const Placed& sums, const std::function<emit::Group(emit::Group)>& term);

  // These return the tensor in the form that they name, and copy it only if they must. All widen 4-bit elements to
  // bytes.
  Placed without_blocks(Placed placed);
  Placed in_row_major(Placed placed);
  // Repeats each element until the tensor has `dims`, which are multiples of its own dimensions.
  Placed spread(Placed placed, const Dims& dims);

  std::size_t task_count() const { return tasks_.size(); }
  std::int64_t scratch_bytes() const { return scratch_bytes_ + task_scratch_bytes_; }
  bool uses_threads() const;
  void append_code(std::vector<const Code*>& code) const;

  void find_buffers(std::span<const Argument> arguments, std::byte* scratch, Bases& bases) const;
  void run(std::size_t first_task, std::size_t end_task, const Bases& bases, Caller* caller) const;

 private:
  Placed in_whole_bytes(const Placed& placed);

  Isa isa_;
  engine::Team team_;
  std::vector<Arg> arguments_;
  std::vector<Task> tasks_;
  std::int64_t scratch_bytes_ = 0;
  std::int64_t task_scratch_bytes_ = 0;  // The tasks' own scratch, which lies after the temporaries.
};

}  // namespace benchjit::matmul
