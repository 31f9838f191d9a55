#include "matmul/epilogue.hpp"

#include <algorithm>
#include <map>

#include "engine/core/chunk.hpp"
#include "matmul/thresholds.hpp"

namespace benchjit::matmul {
namespace {

using namespace emit;
using engine::OperandId;

// Gives the formulas their operands, for one row of a tile after another.
class RowFinisher {
 public:
  RowFinisher(Generator& generator, const FinishingErrand& errand, const Xbyak::RegExp& call)
      : g_(generator), errand_(errand), call_(call) {}

  void finish(std::int64_t row, std::vector<Vec> sums, int columns) {
    const int bytes = sums.front().shape().bytes;
    held_ = std::move(sums);
    for (const engine::Step& step : errand_.computation.steps) {
      const engine::Site site{.locate = [&](OperandId id, engine::Use) { return locate(id, row); },
                              .fetch = [&](OperandId, int part) { return take(part, step.computed); },
                              .keep = [&](OperandId, std::vector<Vec> result) { held_ = std::move(result); },
                              .update = {}};
      engine::Chunk chunk(g_, site, {step.computed, bytes}, columns);
      step.formula(chunk);
    }
  }

 private:
  std::optional<engine::Location> locate(OperandId id, std::int64_t row) {
    const engine::Operand& operand = errand_.computation[id];
    if (id == errand_.sums || !operand.arg) return std::nullopt;
    const Grid strides({operand.tensor, {}});
    if (!pointers_.contains(id)) pointers_.emplace(id, tile_in(*operand.arg, strides));
    return engine::Location{
        .address = pointers_.at(id) + static_cast<std::size_t>(row * strides.row_stride()),
        .type = operand.tensor.type,
        .prepare = &operand.prepare,
        .is_uniform = columns_of(operand.tensor) == 1,
        .may_be_input = std::ranges::count(errand_.computation.operands, operand.arg, &engine::Operand::arg) > 1};
  }

  Gpr tile_in(Arg arg, const Grid& strides) {
    const auto binding = std::ranges::find(errand_.bindings, arg, &Errand::Binding::arg) - errand_.bindings.begin();
    Gpr pointer = g_.gpr();
    g_.mov(pointer, g_.ptr[call_ + offsetof(EpilogueCall, blocks) + sizeof(void*) * static_cast<std::size_t>(binding)]);
    for (const auto& [index, stride] : {std::pair(offsetof(EpilogueCall, row), strides.row_stride()),
                                        std::pair(offsetof(EpilogueCall, column), strides.column_stride())}) {
      if (stride == 0) continue;
      const Gpr offset = g_.gpr();
      g_.imul(offset, g_.ptr[call_ + index], static_cast<int>(stride));
      g_.add(pointer, offset);
    }
    return pointer;
  }

  Vec take(int part, DataType computed) {
    Vec value = std::move(held_[static_cast<std::size_t>(part)]);
    if (value.type() == computed) return value;
    Vec converted = value.as(computed);
    to_float(converted, converted);
    return converted;
  }

  Generator& g_;
  const FinishingErrand& errand_;
  Xbyak::RegExp call_;
  std::map<OperandId, Gpr> pointers_;
  std::vector<Vec> held_;  // The sums, and later what a step has made of them. The next step reads it once.
};

bool suits_a_tile(const engine::Operand& operand) {
  const TensorDesc& tensor = operand.tensor;
  // A tile would prepare the values again for each row.
  if (operand.prepare && columns_of(tensor) != 1) return false;
  return is_consecutive_along(tensor, column_dim(tensor)) && Grid({tensor, {}}).row_stride() <= max_tile_stride;
}

}  // namespace

std::optional<Epilogue> Epilogue::of(FinishingErrand errand) {
  const auto is_light = [](const engine::Step& step) { return step.interleave == 1 && bytes_of(step.computed) == 4; };
  const engine::Computation& computation = errand.computation;
  if (!std::ranges::all_of(computation.steps, is_light) || !std::ranges::all_of(computation.operands, suits_a_tile))
    return std::nullopt;
  return Epilogue(std::move(errand));
}

void Epilogue::emit(Generator& generator, const Xbyak::RegExp& call, std::vector<std::vector<Vec>> sums,
                    int columns) const {
  RowFinisher finisher(generator, errand_, call);
  // The formulas may need two operands beside a row, and a few temporaries.
  const int spare = generator.vector_pool().free_count() - 2 * static_cast<int>(sums.front().size()) - 4;
  generator.constants().hoisting(std::clamp(spare, 0, max_epilogue_constants), [&] {
    for (std::int64_t row = 0; std::vector<Vec> & of_row : sums) finisher.finish(row++, std::move(of_row), columns);
  });
}

void Epilogue::aim(EpilogueCall& call, const Bases& bases, const BatchIndex& batch, std::int64_t row,
                   std::int64_t column) const {
  std::ranges::transform(errand_.bindings, call.blocks.begin(),
                         [&](const Errand::Binding& binding) { return binding.grid.at(bases, batch, row, column); });
}

}  // namespace benchjit::matmul
