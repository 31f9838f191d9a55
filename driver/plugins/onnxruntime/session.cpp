#include "onnxruntime/session.hpp"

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

}  // namespace

Args args_of(const benchjit_problem& problem) {
  Args args;
  for (const benchjit_argument& argument : std::span(problem.arguments, problem.argument_count))
    args.push_back(argument.arg);
  return args;
}

std::size_t place_of(int arg, const Args& args) {
  return static_cast<std::size_t>(std::ranges::find(args, arg) - args.begin());
}

Session::Session(const Operator& only, const Args& args, int threads) : session_(start_session(only, threads)) {
  const auto take = [&](const Tensor& tensor, const std::string& name) {
    if (tensor.arg) tensors_.push_back({name, tensor, place_of(*tensor.arg, args)});
  };
  for (std::size_t place = 0; place < only.inputs.size(); ++place) take(only.inputs[place], name_of_input(place));
  take(only.output, output_name);
}

void Session::run(void* const* addresses) {
  for (Bound& bound : tensors_) {
    if (bound.address != addresses[bound.place]) bind(bound, addresses[bound.place]);
  }
  session_.Run(options_, binding_);
}

void Session::bind(Bound& bound, void* address) {
  bound.address = address;
  const peer::Shape& sizes = bound.tensor.shape;
  const std::vector<std::int64_t> shape(sizes.begin(), sizes.end());
  const Ort::Value value =
      Ort::Value::CreateTensor(memory_, static_cast<std::byte*>(address) + bound.tensor.offset,
                               peer::product(sizes.begin(), sizes.end()) * bytes_of(bound.tensor.type), shape.data(),
                               shape.size(), static_cast<ONNXTensorElementDataType>(bound.tensor.type));
  if (bound.name == output_name) return binding_.BindOutput(output_name, value);
  binding_.BindInput(bound.name.c_str(), value);
}

}  // namespace onnx
