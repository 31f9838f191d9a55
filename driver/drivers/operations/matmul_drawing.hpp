// Random products for `explore`. Each draw suits the descriptor and the earlier options.
#pragma once

#include <string>

#include "driver/model/chance.hpp"

namespace benchjit::driver {

std::string draw_matmul_descriptor(Chance& chance);
std::string draw_matmul_types(Chance& chance);
std::string draw_matrix_tag(Chance& chance);
std::string draw_weights_tag(Chance& chance);
std::string draw_matmul_strides(Chance& chance);
std::string draw_bias_type(Chance& chance);
std::string draw_bias_mask(Chance& chance);
std::string draw_dynamic_quant(Chance& chance);
std::string draw_matmul_scales(Chance& chance);
std::string draw_matmul_zero_points(Chance& chance);
std::string draw_fpmath(Chance& chance);

}  // namespace benchjit::driver
