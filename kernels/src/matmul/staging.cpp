#include "matmul/staging.hpp"

#include <algorithm>

#include "benchjit/emit/dot.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "engine/core/chunk.hpp"
#include "engine/plan/axes.hpp"
#include "matmul/method.hpp"
#include "ops/formulas.hpp"
#include "rounding.hpp"

namespace benchjit::matmul {
namespace {

using namespace emit;

// The two 4-bit elements in each word's low byte, as two bytes.
Vec with_nibbles_split(Vec words, bool is_signed) {
  bit_or(words, words, shift_left(words, 4));
  bit_and(words, words, splat_bits(words, 0x0f0f0f0f));
  if (!is_signed) return words;
  const Vec bytes = words.as(DataType::s8);
  bit_xor(bytes, bytes, splat_bits(bytes, 8));
  sub(bytes, bytes, splat_bits(bytes, 8));
  return words;
}

}  // namespace

Grid::Grid(const Placed& placed) : place_(placed.place) {
  Dims strides = strides_of(placed.tensor);
  if (strides.size() < 2) return;
  for (std::int64_t& stride : strides) stride *= bytes_of(placed.tensor.type);
  batch_dims_ = row_dim(placed.tensor);
  std::copy_n(strides.begin(), batch_dims_, batch_strides_.begin());
  row_stride_ = strides[batch_dims_];
  column_stride_ = strides.back();
}

// Gives the grid a new argument number, which no tensor of an operation has.
Arg Errand::bind(const Grid& grid) {
  constexpr std::int32_t first_unused = 1000;
  return bindings.emplace_back(Binding{Arg{first_unused + static_cast<std::int32_t>(bindings.size())}, grid}).arg;
}

void Errand::widen(engine::OperandId from, engine::OperandId to, const std::function<Vec(Vec)>& finish) {
  const auto formula = [=, type = computation[from].tensor.type](engine::Chunk& chunk) {
    const Vec loaded = chunk.load_bits(from).front();
    const int width = loaded.generator().isa().integer_bytes;
    std::vector<Vec> results;
    for (int half = 0; 2 * half < chunk.parts(); ++half) {
      Vec part = loaded;
      if (half != 0 && width == 16) part = interleave(part, part, 8, Half::high);
      if (half != 0 && width != 16) part = extract(loaded.resized(width), width / 2, 1);
      results.push_back(finish(to_words(loaded.generator(), {type, width}, part)).as(word_type));
    }
    chunk.store_bits(to, std::move(results));
  };
  computation.steps.push_back({to, DataType::s32, formula});
}

Task::Task(const Errand& errand, Isa isa, const engine::Team& team)
    : program_(std::make_shared<const engine::Program>(errand.computation, isa, team, host_caches())),
      bindings_(errand.bindings) {}

void Task::run(const Bases& bases, std::byte* scratch, Caller* caller, const BatchIndex& batch, std::int64_t row,
               std::int64_t column) const {
  std::array<Argument, max_arguments> arguments;
  for (std::size_t place = 0; place < bindings_.size(); ++place)
    arguments[place] = {bindings_[place].arg, bindings_[place].grid.at(bases, batch, row, column)};
  (*program_)({arguments.data(), bindings_.size()}, scratch, caller);
}

Place allocate(std::size_t buffer, std::int64_t& buffer_bytes, std::int64_t bytes) {
  return {buffer, std::exchange(buffer_bytes,
                                buffer_bytes + next_multiple(std::max<std::int64_t>(bytes, 1), engine::cache_line))};
}

// An empty tensor counts as a temporary, so that the caller needn't pass an address for it.
Placed Staging::argument(Arg arg, const TensorDesc& tensor) {
  if (size_in_bytes(tensor) == 0) return temporary(tensor);
  arguments_.push_back(arg);
  return {tensor, {first_argument + arguments_.size() - 1}};
}

Placed Staging::temporary(const TensorDesc& tensor) {
  return {tensor, room(static_cast<std::int64_t>(size_in_bytes(tensor)))};
}

void Staging::add(const Errand& errand) {
  const std::size_t bytes = tasks_.emplace_back(errand, isa_, team_).program().scratch_bytes();
  task_scratch_bytes_ = std::max(task_scratch_bytes_, static_cast<std::int64_t>(bytes));
}

void Staging::copy(const Placed& from, const Placed& to) {
  Errand errand;
  const engine::OperandId input = errand.operand(from);
  const engine::OperandId result = errand.operand(to);
  errand.computation.steps.push_back(engine::copy_step(errand.computation, input, result));
  add(errand);
}

Placed Staging::copied(const Placed& from, const TensorDesc& tensor) {
  Placed to = temporary(tensor);
  copy(from, to);
  return to;
}

void Staging::sum(const Placed& integers, const Placed& sums, const std::function<Group(Group)>& term) {
  Errand errand;
  const engine::OperandId x = errand.operand(integers);
  const engine::OperandId total = errand.total(emit::Binary::add, sums);
  const auto formula = [=](engine::Chunk& chunk) { chunk.accumulate(total, term(chunk.load(x))); };
  errand.computation.steps.push_back({x, DataType::s32, formula, ops::four_at_once});
  add(errand);
}

// Widens 4-bit elements to bytes. A view's gaps are widened too, so the layout doesn't change.
Placed Staging::in_whole_bytes(const Placed& placed) {
  if (!is_four_bit(placed.tensor.type)) return placed;
  const bool is_signed = placed.tensor.type == DataType::s4;
  const auto count = static_cast<std::int64_t>(size_in_bytes(placed.tensor));
  Placed split{{placed.tensor.dims, is_signed ? DataType::s8 : DataType::u8, placed.tensor.layout}, room(2 * count)};
  Errand errand;
  const engine::OperandId pairs = errand.operand(placed.as({count}, DataType::u8));
  errand.widen(pairs, errand.operand(split.as({count}, word_type)),
               [is_signed](Vec words) { return with_nibbles_split(std::move(words), is_signed); });
  add(errand);
  return split;
}

Placed Staging::without_blocks(Placed placed) {
  return placed.tensor.layout.blocks.empty() ? in_whole_bytes(placed) : in_row_major(std::move(placed));
}

Placed Staging::in_row_major(Placed placed) {
  placed = in_whole_bytes(placed);
  const TensorDesc& tensor = placed.tensor;
  return is_row_major(tensor) ? placed.as(tensor.dims) : copied(placed, row_major(tensor.dims, tensor.type));
}

Placed Staging::spread(Placed placed, const Dims& dims) {
  if (engine::product(dims) == 0)
    return temporary(row_major(dims, is_four_bit(placed.tensor.type) ? DataType::u8 : placed.tensor.type));
  if (placed.tensor.dims == dims) return without_blocks(std::move(placed));
  placed = in_row_major(std::move(placed));
  for (std::size_t dim = 0; dim < dims.size(); ++dim) {
    Dims own = placed.tensor.dims;
    if (own[dim] == dims[dim]) continue;
    const std::int64_t inner = engine::product({own.begin() + static_cast<std::ptrdiff_t>(dim) + 1, own.end()});
    const std::int64_t outer = engine::product(own) / inner;
    const TensorDesc repeated = row_major({outer, dims[dim] / own[dim], inner}, placed.tensor.type);
    own[dim] = dims[dim];
    placed = copied(placed.as({outer, 1, inner}), repeated).as(own);
  }
  return placed;
}

bool Staging::uses_threads() const {
  return std::ranges::any_of(tasks_, [](const Task& task) { return task.program().uses_threads(); });
}

void Staging::append_code(std::vector<const Code*>& code) const {
  for (const Task& task : tasks_) code.push_back(task.program().code().front());
}

void Staging::find_buffers(std::span<const Argument> arguments, std::byte* scratch, Bases& bases) const {
  bases[in_scratch] = scratch;
  for (std::size_t buffer = first_argument; const Arg arg : arguments_)
    bases[buffer++] = writable(engine::address_of(arg, arguments));
}

void Staging::run(std::size_t first_task, std::size_t end_task, const Bases& bases, Caller* caller) const {
  for (std::size_t task = first_task; task < end_task; ++task)
    tasks_[task].run(bases, bases[in_scratch] + scratch_bytes_, caller);
}

}  // namespace benchjit::matmul
