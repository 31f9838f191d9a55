// Random shapes, and random values of the options that tensor drivers share. An empty value is the default.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "benchjit/attributes.hpp"
#include "driver/model/driver.hpp"

namespace benchjit::driver {

Dims draw_dims(Chance& chance);

// With some of them made 1, as for an operand that is broadcast.
Dims draw_part_of(Dims dims, Chance& chance);

std::vector<Dims> drawn_tensors(const Chance& chance);

// Of the descriptor's first tensor.
std::size_t drawn_rank(const Chance& chance);

std::string draw_direction(Chance& chance);

// `count` of these types, with colons between them. Those of one problem mostly agree.
Draw draw_types(std::vector<std::string_view> names, std::size_t count = 1);

std::string draw_any_layout(Chance& chance);
std::string draw_source_tag(Chance& chance);
std::string draw_tag_or_any(Chance& chance);
std::string draw_tag_pair(Chance& chance);
std::string draw_strides_of(const Dims& dims, Chance& chance);
std::string draw_strides(Chance& chance, std::size_t tensors);

// A parameter of any sign.
std::string draw_number(Chance& chance);

// Its alpha and beta, as they are typed.
std::array<std::string, 2> draw_coefficients(EltwiseAlgorithm algorithm, Chance& chance);

std::string draw_scales(Chance& chance);
std::string draw_zero_points(Chance& chance);
std::string draw_post_ops(Chance& chance);

}  // namespace benchjit::driver
