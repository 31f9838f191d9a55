// A session of one operator, with its tensors bound where they lie.
#pragma once

#include <onnxruntime_cxx_api.h>

#include "onnxruntime/model.hpp"

namespace onnx {

// The problem's argument numbers, in the order of a call's addresses.
using Args = std::vector<int>;

Args args_of(const benchjit_problem& problem);
std::size_t place_of(int arg, const Args& args);

class Session {
 public:
  // Throws std::invalid_argument if ONNX Runtime has no kernel for it.
  Session(const Operator& only, const Args& args, int threads);

  void run(void* const* addresses);

 private:
  struct Bound {
    std::string name;
    Tensor tensor;
    std::size_t place;
    void* address = nullptr;
  };

  void bind(Bound& bound, void* address);

  std::vector<Bound> tensors_;
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  Ort::RunOptions options_;
  Ort::Session session_;
  Ort::IoBinding binding_{session_};
};

}  // namespace onnx
