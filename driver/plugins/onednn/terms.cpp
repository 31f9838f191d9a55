#include "onednn/terms.hpp"

#include <oneapi/dnnl/dnnl_debug.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace onednn {
namespace {

// The public interface makes a blocked descriptor only from one of its named tags.
memory::format_tag format_tag_of(const benchjit_tensor& tensor) {
  std::string name;
  for (std::size_t i = 0; i < tensor.rank; ++i) {
    const bool blocked = std::any_of(tensor.blocks, tensor.blocks + tensor.block_count,
                                     [&](const benchjit_block& block) { return block.dim == tensor.order[i]; });
    name += static_cast<char>((blocked ? 'A' : 'a') + tensor.order[i]);
  }
  for (std::size_t i = 0; i < tensor.block_count; ++i) {
    name += std::to_string(tensor.blocks[i].size) + static_cast<char>('a' + tensor.blocks[i].dim);
  }
  for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag) {
    if (name == dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag))) return static_cast<memory::format_tag>(tag);
  }
  throw std::invalid_argument("oneDNN has no format tag " + name);
}

}  // namespace

memory::data_type data_type_of(benchjit_type type) {
  using enum memory::data_type;
  constexpr std::array in_order{f32, bf16, f16, s32, s8, u8, f64, undef, f8_e5m2, f8_e4m3, undef, undef, s4, u4};
  if (in_order.at(type) == undef) throw std::invalid_argument("oneDNN has no s64");
  return in_order[type];
}

memory::desc describe(const benchjit_tensor& tensor) {
  const memory::dims dims(tensor.dims, tensor.dims + tensor.rank);
  if (tensor.block_count > 0) return {dims, data_type_of(tensor.type), format_tag_of(tensor)};
  if (tensor.strides != nullptr) {
    return {dims, data_type_of(tensor.type), memory::dims(tensor.strides, tensor.strides + tensor.rank)};
  }
  memory::dims strides(tensor.rank);
  memory::dim stride = 1;
  for (std::size_t i = tensor.rank; i-- > 0;) {
    strides[tensor.order[i]] = stride;
    stride *= std::max<memory::dim>(dims[tensor.order[i]], 1);
  }
  return {dims, data_type_of(tensor.type), strides};
}

// oneDNN's name for an algorithm is benchdnn's with a prefix, and with `_use_dst_for_bwd` for `_dst`.
dnnl::algorithm algorithm_of(const std::string& family, std::string_view name) {
  const std::string wanted = family + "_" +
                             std::string(name.ends_with("_dst") ? name.substr(0, name.size() - 4) : name) +
                             (name.ends_with("_dst") ? "_use_dst_for_bwd" : "");
  constexpr std::array<std::array<int, 2>, 4> ranges{
      {{dnnl_eltwise_relu, dnnl_eltwise_hardswish},
       {dnnl_eltwise_relu_use_dst_for_bwd, dnnl_eltwise_clip_v2_use_dst_for_bwd},
       {dnnl_binary_add, dnnl_binary_select},
       {dnnl_reduction_max, dnnl_reduction_norm_lp_power_p_sum}}};
  for (const auto& [first, last] : ranges) {
    for (int kind = first; kind <= last; ++kind) {
      if (wanted == dnnl_alg_kind2str(static_cast<dnnl_alg_kind_t>(kind))) return static_cast<dnnl::algorithm>(kind);
    }
  }
  throw std::invalid_argument("oneDNN has no algorithm " + wanted);
}

dnnl::fpmath_mode fpmath_mode_of(std::string_view name) {
  using enum dnnl::fpmath_mode;
  if (name == "any") return any;
  for (const dnnl::fpmath_mode mode : {strict, bf16, f16, tf32}) {
    if (name == dnnl_fpmath_mode2str(dnnl::convert_to_c(mode))) return mode;
  }
  throw std::invalid_argument("oneDNN has no such fpmath mode");
}

}  // namespace onednn
