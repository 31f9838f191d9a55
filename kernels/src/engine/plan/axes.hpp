// Layouts as lists of axes, and the rectangular nests that cover their elements and their padding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "benchjit/tensor.hpp"
#include "engine/core/walk.hpp"

namespace benchjit::engine {

// An axis is one digit of a dimension's index, and a step along it adds `unit` to the index. In aBx16b the channels
// have two: the place within a block, with a unit of 1, and the block, with a unit of 16.
struct Axis {
  std::size_t dim;
  std::int64_t size;
  std::int64_t unit;
  Position stride;
};

// Innermost first, and none of size 1.
using Axes = std::vector<Axis>;

// The tensor's strides are in stride.a.
Axes axes_of(const TensorDesc& tensor);

// Axes along which both tensors advance evenly, in the first one's order, with their strides in stride.a and stride.b.
// There are none if the two cut a dimension into blocks of which neither size divides the other.
std::optional<Axes> common_axes(const Axes& a, const Axes& b, const Dims& dims);

// The stride of `tensor` along each of `axes`. Those belong to a tensor with `dims`, and must cut each dimension
// wherever `tensor`'s own axes do. A stride is 0 where `tensor` is broadcast, and missing where an axis only leads into
// padding.
std::vector<std::optional<std::int64_t>> strides_along(const Axes& axes, const Dims& dims, const TensorDesc& tensor);

inline bool is_view(const TensorDesc& tensor) { return !tensor.layout.strides.empty(); }
// Whether the tensor is a view with gaps between single elements.
inline bool is_scattered(const TensorDesc& tensor) { return is_view(tensor) && axes_of(tensor).front().stride.a != 1; }

// Whether each element has the same offset in both.
bool same_offsets(const TensorDesc& a, const TensorDesc& b);
// Whether they also have the same amount of padding, so that whole vectors can be moved in either.
bool same_places(const TensorDesc& a, const TensorDesc& b);

std::int64_t product(const Dims& dims);
// The number of elements, padding included.
inline std::int64_t elements_of(const TensorDesc& tensor) { return product(padded_dims(tensor)); }

struct Nest {
  Position origin;
  std::vector<Loop> loops;         // Innermost first. Those that continue one another are merged.
  std::int64_t padding = 0;        // This many of the innermost loop's last turns are padding.
  std::int64_t padding_after = 0;  // In a transfer, this many zeros are to be written after the innermost loop.
};

inline bool broadcasts(const Loop& loop) { return loop.stride.b == 0; }

// Adds an outer loop, or lengthens the last if this one continues it.
void add_loop(std::vector<Loop>& loops, const Loop& loop);

// Whether the innermost axis stops at the last element, or is kept whole with its padding so that vectors stay full.
enum class Innermost : std::uint8_t { split, whole };

std::vector<Nest> element_nests(const Axes& axes, const Dims& dims, Innermost innermost = Innermost::split);

// Nests that cover the padding that element_nests leaves out. Where two dimensions are padded, the nests overlap.
std::vector<Nest> padding_nests(const Axes& axes, const Dims& dims, Innermost innermost = Innermost::split);

}  // namespace benchjit::engine
