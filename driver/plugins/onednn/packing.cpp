#include "onednn/packing.hpp"

#include <vector>

namespace onednn {

Packing::Packing(const benchjit_tensor& given, const memory& packed) : type_(given.type), packed_(packed) {
  benchjit_tensor source = given;
  if (is_widened()) source.type = BENCHJIT_F32;
  source_ = memory(describe(source), packed.get_engine(), nullptr);
  reorder_ = dnnl::reorder(source_, packed_);
}

void Packing::pack(void* weights, dnnl::stream& stream) {
  std::vector<float> widened(is_widened() ? source_.get_desc().get_size() / sizeof(float) : 0);
  const int sign_bit = type_ == BENCHJIT_S4 ? 8 : 0;
  for (std::size_t i = 0; i < widened.size(); ++i) {
    const int bits = static_cast<const std::uint8_t*>(weights)[i / 2] >> i % 2 * 4 & 15;
    widened[i] = static_cast<float>((bits ^ sign_bit) - sign_bit);
  }
  source_.set_data_handle(is_widened() ? widened.data() : weights);
  reorder_.execute(stream, source_, packed_);
  stream.wait();
}

}  // namespace onednn
