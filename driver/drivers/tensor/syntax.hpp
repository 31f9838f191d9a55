// How benchdnn writes shapes, types, layouts and numbers. Each reader throws std::invalid_argument with what would be
// right.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "benchjit/operation.hpp"
#include "benchjit/tensor.hpp"
#include "driver/model/fields.hpp"

namespace benchjit::driver {

// These throw Declined, which skips the problem with the reason.
[[noreturn]] void skip_invalid(std::string_view cause);
[[noreturn]] void skip_left_out(std::string_view feature);

// Skips the problem if the parameter is infinite.
void require_finite(std::string_view parameter, double value);

// oneDNN's directions. Only some operations have weights, whose gradients `backward` adds to the data's.
enum class Propagation : std::uint8_t { forward_training, forward_inference, backward_data, backward };

constexpr bool is_backward(Propagation propagation) { return propagation >= Propagation::backward_data; }

constexpr Direction direction_of(Propagation propagation) {
  return is_backward(propagation) ? Direction::backward : Direction::forward;
}

// benchdnn takes each of these in every driver that has directions. None of ours has a bias.
inline constexpr std::array<Choice<Propagation>, 7> propagation_names{{
    {"FWD_D", Propagation::forward_training},
    {"FWD_I", Propagation::forward_inference},
    {"FWD_B", Propagation::forward_training},
    {"BWD_D", Propagation::backward_data},
    {"BWD_DW", Propagation::backward},
    {"BWD_W", Propagation::backward},
    {"BWD_WB", Propagation::backward},
}};

// It keeps its own name, as in benchdnn's repro lines.
Spelt<Propagation> read_propagation(std::string_view text);

// A descriptor: up to three lists of dimensions, and a name.
struct Shape {
  Dims first;
  Dims second;  // Padded with ones to the first's rank. Empty where the driver has none.
  std::string name;
  std::size_t second_rank = 0;  // As it was written, before the padding.
  Dims third{};                 // Which follows from the other two, if it is right.
};

// `form` shows the driver's descriptors, and has a colon if they do: `SRC:WEI`.
std::shared_ptr<const Shape> parse_shape(std::string_view descriptor, std::string_view form, std::string_view example);

// How many of a form's parts come before those in brackets.
std::size_t required_parts(std::string_view form);

std::string dims_text(const Dims& dims);
inline std::string pair_text(const Dims& first, const Dims& second) {
  return dims_text(first) + ':' + dims_text(second);
}

// The library's `validate` says what is wrong with two that don't broadcast.
Dims broadcast_dims(Dims first, const Dims& second);

// One of benchdnn's types, which may be one that we leave out.
struct ElementType {
  std::string_view name;
  std::optional<DataType> type;

  // Skips the problem if it is left out.
  DataType get() const;
  DataType get_maybe_four_bit() const;
};

std::vector<std::string_view> element_type_names();
Spelt<ElementType> read_element_type(std::string_view text);

// A layout, as a oneDNN tag, or `any` for the operation's choice.
class Tag {
 public:
  Tag() = default;
  explicit Tag(std::string_view text);

  std::string_view text() const { return spelling_ ? std::string_view(spelling_->text) : "any"; }
  bool is_any() const { return !spelling_ || spelling_->text == "undef"; }

  Layout layout(std::size_t rank) const;

  // `any` is another tensor's layout, without its gaps.
  Layout layout_or(const Layout& any) const {
    return is_any() ? Layout{any.order, any.blocks} : layout(any.order.size());
  }

 private:
  struct Spelling {
    std::string text;
    // Reading a tag would be most of a problem's cost, so it is done once for each rank.
    mutable std::array<std::optional<Layout>, max_rank + 1> layouts{};
  };

  std::shared_ptr<const Spelling> spelling_;
};

std::vector<std::string_view> common_tags();
Spelt<Tag> read_tag(std::string_view text);
Spelt<Tag> read_source_tag(std::string_view text);  // Not `any`.

// `SRC:WEI` and the like. The second is empty if there is no colon.
std::array<std::string_view, 2> split_pair(std::string_view what, std::string_view text);

// One type stands for both.
template <class T>
Spelt<std::array<T, 2>> read_type_pair(std::string_view text, Spelt<T> (*read)(std::string_view)) {
  const auto [first, second] = split_pair("the pair of types", text);
  const Spelt<T> a = read(first);
  const Spelt<T> b = first.size() == text.size() ? a : read(second);
  return {{a.value, b.value}, a.text + ':' + b.text};
}

using TypePair = std::array<ElementType, 2>;
inline Spelt<TypePair> read_element_types(std::string_view text) { return read_type_pair(text, read_element_type); }

// The second is `any` if it is left out.
using TagPair = std::array<Tag, 2>;
Spelt<TagPair> read_tag_pair(std::string_view text);

// Each tensor's strides, or none: `--strides=8x1:`.
using Strides = std::shared_ptr<const std::vector<Dims>>;
// `form` names the tensors: `SRC:DST[:STAT]`.
Spelt<Strides> read_strides(std::string_view text, std::string_view form);
Dims parse_dims(std::string_view text, std::string_view each_is = "a dimension");

// The layout that the strides give, or `tagged` if there are none. Skips the problem if they make elements overlap.
Layout strided_or(const Dims& strides, const Dims& dims, Layout tagged);

// An f32 other than NaN, as C writes one: `0.5`, `0.5f`, `0x1p-3` or `-inf`. It gets its shortest spelling.
Spelt<float> read_float(std::string_view text);
Spelt<bool> read_truth(std::string_view text);
Spelt<std::int64_t> read_count(std::string_view text);

}  // namespace benchjit::driver
