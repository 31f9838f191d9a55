// Takes a matmul's weights from the layout that they are given in to the one that oneDNN chose.
#pragma once

#include <cstdint>

#include "onednn/terms.hpp"

namespace onednn {

class Packing {
 public:
  Packing(const benchjit_tensor& given, const memory& packed);

  void pack(void* weights, dnnl::stream& stream);

 private:
  // oneDNN reorders 4-bit values only from f32 and to it.
  bool is_widened() const { return type_ == BENCHJIT_S4 || type_ == BENCHJIT_U4; }

  benchjit_type type_;
  memory source_;
  memory packed_;
  dnnl::reorder reorder_;
};

}  // namespace onednn
