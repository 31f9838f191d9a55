#include "driver/prelu/problem.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <stdexcept>

#include "driver/prelu/syntax.hpp"

namespace benchjit::driver {
namespace {

void append_dims(std::string& text, const Dims& dims) {
  for (const std::int64_t dim : dims) text.append(fmt::format_int(dim).c_str()).push_back('x');
  text.pop_back();
}

std::string colon_pair(std::string_view first, std::string_view second) {
  std::string text(first);
  text += ':';
  text += second;
  return text;
}

// Whether the file is there.
bool check_tensor_file(const std::string& path, std::string_view role, const TensorDesc& tensor) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) return false;
  if (error) throw std::invalid_argument(fmt::format("can't read {}: {}", excerpt(path), error.message()));
  if (bytes != size_in_bytes(tensor)) {
    throw std::invalid_argument(fmt::format("{} has {} bytes, but {} takes {} bytes, padding included", excerpt(path),
                                            bytes, role, size_in_bytes(tensor)));
  }
  return true;
}

}  // namespace

PreluDesc PreluProblem::desc() const {
  const PreluShape& shape = *spec_.shape;
  return {direction_of(spec_.propagation),
          {shape.src, spec_.types.src, layout_from_tag(spec_.tags->src, shape.src.size())},
          {shape.weights, spec_.types.weights, layout_from_tag(spec_.tags->resolved_weights(), shape.weights.size())}};
}

Description PreluProblem::describe() const {
  const auto& [shape, propagation, types, tags, in_place] = spec_;
  Description description{"prelu", {}, {}, shape->name};
  description.options = {
      {"dir", std::string(name_in(propagation_names, propagation)), propagation == PreluSpec{}.propagation},
      {"sdt", colon_pair(name(types.src), name(types.weights)), types == PreluTypes{}},
      {"stag", colon_pair(tags->src, tags->weights), *tags == PreluTags{}},
      {"inplace", std::string(name_in(booleans, in_place)), !in_place},
  };
  append_dims(description.descriptor, shape->src);
  description.descriptor += ':';
  append_dims(description.descriptor, shape->weights);
  return description;
}

void PreluProblem::check_files(const std::string& prefix) const {
  const PreluDesc tensors = desc();
  bool found = check_tensor_file(prefix + ".1.bin", "src", tensors.src);
  found |= check_tensor_file(prefix + ".33.bin", "weights", tensors.weights);
  if (tensors.direction == Direction::backward)
    found |= check_tensor_file(prefix + ".145.bin", "diff_dst", tensors.src);
  if (!found) warn(fmt::format("there is no {}, nor a file for another input", excerpt(prefix + ".1.bin")));
}

}  // namespace benchjit::driver
