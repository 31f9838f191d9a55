// ONNX Runtime as a peer, for the forward operators that it has.
#include <onnxruntime_cxx_api.h>

#include <deque>

#include "onnxruntime/operators.hpp"

namespace onnx {
namespace {

Ort::Env& environment() {
  // Never destroyed: a worker ends without waiting for its threads.
  static auto* const made = new Ort::Env(ORT_LOGGING_LEVEL_FATAL);
  return *made;
}

Ort::Session start_session(const Operator& only, int threads) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(threads);
  // Its threads would go on spinning through the other backends' turns.
  options.AddConfigEntry("session.force_spinning_stop", "1");
  const std::string model = model_bytes(only);
  try {
    return {environment(), model.data(), model.size(), options};
  } catch (const Ort::Exception&) {
    throw std::invalid_argument("ONNX Runtime has no " + only.name + " for these types");
  }
}

// A session for some indices of the first dimension, with its tensors bound where they lie.
class Share {
 public:
  Share(const Operator& whole, const benchjit_problem& problem, std::size_t share, std::size_t shares) {
    const std::size_t rows = whole.output.shape[0];
    const std::size_t first = rows * share / shares;
    Operator part = whole;
    const auto take = [&](Tensor& tensor, const std::string& name) {
      if (!tensor.arg) return;
      std::size_t offset = 0;
      if (tensor.shape.size() == whole.output.shape.size() && tensor.shape[0] == rows) {
        offset = first * peer::product(tensor.shape.begin() + 1, tensor.shape.end()) * bytes_of(tensor.type);
        tensor.shape[0] = rows * (share + 1) / shares - first;
      }
      tensors_.push_back({name, tensor, benchjit_find_argument(&problem, *tensor.arg), offset});
    };
    for (std::size_t place = 0; place < part.inputs.size(); ++place) take(part.inputs[place], name_of_input(place));
    take(part.output, output_name);
    session_ = start_session(part, shares == 1 ? problem.threads : 1);
    binding_ = Ort::IoBinding(session_);
  }

  void run(const benchjit_call& call) {
    for (Bound& bound : tensors_) {
      if (bound.address != call.addresses[bound.place]) bind(bound, call.addresses[bound.place]);
    }
    session_.Run(options_, binding_);
  }

 private:
  struct Bound {
    std::string name;
    Tensor tensor;
    int place;
    std::size_t offset;
    void* address = nullptr;
  };

  void bind(Bound& bound, void* address) {
    bound.address = address;
    const peer::Shape& sizes = bound.tensor.shape;
    const std::vector<std::int64_t> shape(sizes.begin(), sizes.end());
    const Ort::Value value =
        Ort::Value::CreateTensor(memory_, static_cast<std::byte*>(address) + bound.offset,
                                 peer::product(sizes.begin(), sizes.end()) * bytes_of(bound.tensor.type), shape.data(),
                                 shape.size(), static_cast<ONNXTensorElementDataType>(bound.tensor.type));
    if (bound.name == output_name) return binding_.BindOutput(output_name, value);
    binding_.BindInput(bound.name.c_str(), value);
  }

  std::vector<Bound> tensors_;
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  Ort::RunOptions options_;
  Ort::Session session_{nullptr};
  Ort::IoBinding binding_{nullptr};
};

// Its own threads and OpenMP's would fight for the cores. So wherever the rows can be divided, each of the OpenMP
// threads that every backend shares has a session for some of them. Elsewhere the one session has that many threads.
class Sessions {
 public:
  explicit Sessions(const benchjit_problem& problem) : whole_(operator_for(problem)) {
    constexpr std::size_t least_share_bytes = 32 << 10;
    const std::size_t most = std::min(
        {static_cast<std::size_t>(problem.threads), whole_.output.shape[0], problem.src->bytes / least_share_bytes});
    const std::size_t shares = is_divisible(whole_) ? std::max<std::size_t>(most, 1) : 1;
    while (shares_.size() < shares) shares_.emplace_back(whole_, problem, shares_.size(), shares);
  }

  const char* impl() const { return whole_.name.c_str(); }

  void run(const benchjit_call& call) {
    if (shares_.size() == 1) return shares_[0].run(call);
#pragma omp parallel for schedule(static)
    for (Share& share : shares_) share.run(call);
  }

 private:
  Operator whole_;
  std::deque<Share> shares_;
};

const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  // It chooses for itself, and can't be held lower.
  kernel->isa = "native";
  return peer::create_kernel<Sessions>(*kernel, [&] { return std::make_unique<Sessions>(*problem); });
}

}  // namespace
}  // namespace onnx

const benchjit_plugin* benchjit_get_plugin() {
  static constexpr benchjit_plugin plugin{BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER, 0, onnx::create, 0, nullptr};
  return &plugin;
}
