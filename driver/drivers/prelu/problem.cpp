#include "driver/drivers/prelu/problem.hpp"

#include <fmt/format.h>

#include "driver/drivers/prelu/syntax.hpp"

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

}  // namespace benchjit::driver
