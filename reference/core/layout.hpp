// Where each element of a tensor lies in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace benchjit::reference {

using Index = std::vector<std::int64_t>;

struct Block {
  std::size_t dim;
  std::int64_t size;
};

// One digit of an element's offset. It counts in units of `step` along the dimension `dim`.
struct Axis {
  std::size_t dim;
  std::int64_t extent;
  std::int64_t step;
  std::int64_t stride;

  bool operator==(const Axis&) const = default;
};

// Offsets and sizes count elements.
class Layout {
 public:
  // The dimensions in `order`, then the `blocks`, both outermost first.
  Layout(Index dims, std::span<const std::size_t> order, std::span<const Block> blocks = {});

  // Whether each element lies at the same offset in both.
  bool operator==(const Layout& other) const { return dims_ == other.dims_ && axes_ == other.axes_; }

  const Index& dims() const { return dims_; }

  // A layout for other dimensions, in the same order and without blocks.
  Layout plain(Index dims) const { return {std::move(dims), order_}; }

  // The same, with 1 for one dimension: a place for each row along it.
  Layout rows_along(std::size_t dim) const;

  // The axes, outermost first. Those of extent 1 are left out.
  const std::vector<Axis>& axes() const { return axes_; }

  // The number of elements, padding included.
  std::int64_t size() const { return size_; }

  // The number of elements without padding.
  std::int64_t elements() const;

  bool is_padded(std::size_t dim) const { return dims_[dim] % block_sizes_[dim] != 0; }

  // The product of the dimension's blocks.
  std::int64_t block_size(std::size_t dim) const { return block_sizes_[dim]; }

  // What one position along one dimension adds to an element's offset.
  std::int64_t offset_along(std::size_t dim, std::int64_t position) const;

  std::int64_t offset_of(const Index& index) const;

  // The same, with 0 in place of the index along each dimension of size 1.
  std::int64_t broadcast_offset_of(const Index& index) const;

  // The index at an offset. For padding, it lies outside `dims()`.
  Index index_of(std::int64_t offset) const;

  bool is_padding(const Index& index) const;

 private:
  Index dims_;
  std::vector<std::size_t> order_;
  Index block_sizes_;
  std::vector<Axis> axes_;
  std::int64_t size_ = 1;
};

Layout row_major(Index dims);

}  // namespace benchjit::reference
