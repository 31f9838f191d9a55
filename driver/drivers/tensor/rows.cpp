#include "driver/drivers/tensor/rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "driver/base/random.hpp"
#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

// Rows are written element by element, which is too slow for longer ones.
constexpr std::int64_t longest_written_row = std::int64_t{1} << 24;

constexpr std::size_t piece_elements = 1024;

struct ChosenRow {
  std::int64_t start;
  const RowRecipe* recipe;
  std::int64_t deciding_position;
};

void make_piece(const ChosenRow& row, std::int64_t first, std::span<double> values, ValuePools& pools, Random& random) {
  const RowRecipe& recipe = *row.recipe;
  std::array<float, piece_elements> room;
  const std::span drawn(room.data(), values.size());
  pools.fill(std::as_writable_bytes(drawn), DataType::f32, recipe.spread, random.next());
  std::ranges::transform(drawn, values.begin(), [&](double value) { return recipe.offset + recipe.gain * value; });
  for (std::size_t i = 0; i < values.size() && recipe.masked_in_8 > 0; ++i) {
    if (random.between(0, 7) < recipe.masked_in_8) values[i] = -reference::infinity;
  }
  const std::int64_t deciding = row.deciding_position - first;
  if (recipe.deciding && deciding >= 0 && deciding < std::ssize(values)) {
    values[static_cast<std::size_t>(deciding)] = *recipe.deciding;
  }
}

void scatter_piece(std::span<const double> values, const std::int64_t* offsets, reference::Type type, std::byte* row) {
  reference::StripBytes rounded;
  reference::round_all(values.data(), values.size(), type, rounded.data());
  reference::with_format(
      type, [&]<class Format, class Stored = typename Format::Stored>(Format) {
        for (std::size_t i = 0; i < values.size(); ++i)
          reinterpret_cast<Stored*>(row)[offsets[i]] = rounded.data<Stored>()[i];
      });
}

}  // namespace

Rows::Rows(const TensorDesc& tensor, const Dims& reduced)
    : layout_(to_reference(tensor)), row_dims_(reduced), position_dims_(tensor.dims) {
  for (std::size_t dim = 0; dim < reduced.size(); ++dim) {
    if (reduced[dim] != 1) position_dims_[dim] = 1;
    count_ *= row_dims_[dim];
    length_ *= position_dims_[dim];
  }
}

reference::Index Rows::index_of(std::int64_t row) const {
  reference::Index index(row_dims_.size());
  for (std::size_t dim = index.size(); dim-- > 0; row /= row_dims_[dim]) index[dim] = row % row_dims_[dim];
  return index;
}

std::int64_t Rows::offset_within(const Dims& dims, std::int64_t number) const {
  std::int64_t offset = 0;
  for (std::size_t dim = dims.size(); dim-- > 0;) {
    if (dims[dim] == 1) continue;
    offset += layout_.offset_along(dim, number % dims[dim]);
    number /= dims[dim];
  }
  return offset;
}

// Along the last dimension, unless it is blocked, offsets go up in even steps.
void Rows::offsets_from(const Dims& dims, std::int64_t number, std::span<std::int64_t> offsets) const {
  std::size_t last = dims.size() - 1;
  while (last > 0 && dims[last] == 1) --last;
  const std::int64_t even = layout_.block_size(last) == 1 ? dims[last] : 1;
  const std::int64_t stride = even > 1 ? layout_.offset_along(last, 1) : 0;
  for (auto next = offsets.begin(); next != offsets.end();) {
    const std::int64_t count = std::min(even - number % even, offsets.end() - next);
    const std::int64_t start = offset_within(dims, number);
    for (std::int64_t i = 0; i < count; ++i) *next++ = start + i * stride;
    number += count;
  }
}

std::int64_t Rows::rows_in_a_pass(std::size_t recipes) const {
  if (length_ == 0 || length_ > longest_written_row) return 0;
  constexpr std::int64_t elements_in_a_pass = 512;
  const std::int64_t wanted = std::max(2 * static_cast<std::int64_t>(recipes), elements_in_a_pass / length_);
  return std::min(count_, wanted);
}

std::vector<Data> Rows::kinds_of_data(Data second, Data third, std::size_t recipes) const {
  const auto each = static_cast<std::size_t>(rows_in_a_pass(recipes));
  std::vector<Data> kinds(2 + (each == 0 ? 1 : (2 * recipes + each - 1) / each), Data::special_rows);
  kinds[1] = second;
  kinds[2] = third;
  return kinds;
}

void Rows::write(Filler& filler, Arg arg, std::span<const RowRecipe> recipes,
                 const std::function<void(std::int64_t, const RowRecipe&)>& written) const {
  const Pass& pass = filler.pass();
  if (pass.data != Data::special_rows) return;
  const std::int64_t each = rows_in_a_pass(recipes.size());
  Random random(derive_seed(pass.seed, static_cast<std::uint64_t>(arg)));
  std::vector<ChosenRow> chosen;
  SpecialRows& special = filler.special_rows();
  if (pass.is_survey) special.rows = layout_.plain(row_dims_);
  for (std::int64_t i = 0; i < each; ++i) {
    const auto turn = static_cast<std::size_t>(std::max(pass.index - 2, 0) * each + i);
    const std::int64_t row = each == 1 ? 0 : i * (count_ - 1) / (each - 1);
    const RowRecipe& recipe = recipes[turn % recipes.size()];
    const auto elsewhere = static_cast<std::int64_t>(random.below(static_cast<std::uint64_t>(length_)));
    chosen.push_back({offset_within(row_dims_, row), &recipe, turn < recipes.size() ? length_ - 1 : elsewhere});
    if (special.rows) special.kinds[static_cast<std::size_t>(special.rows->offset_of(index_of(row)))] = recipe.data;
    if (written) written(row, recipe);
  }

  const reference::Type type = to_reference(filler.desc_of(arg).type);
  std::byte* const tensor = filler.bytes(arg).data();
  std::array<std::int64_t, piece_elements> offsets;
  std::array<double, piece_elements> room;
  for (std::int64_t first = 0; first < length_ && each > 0; first += piece_elements) {
    const std::span values(room.data(), std::min(piece_elements, static_cast<std::size_t>(length_ - first)));
    offsets_from(position_dims_, first, std::span(offsets).first(values.size()));
    for (const ChosenRow& row : chosen) {
      make_piece(row, first, values, filler.pools(), random);
      scatter_piece(values, offsets.data(), type, tensor + static_cast<std::size_t>(row.start) * bytes_of(type));
    }
  }
}

std::optional<std::int64_t> Rows::place_of(std::int64_t offset) const {
  const reference::Index index = layout_.index_of(offset);
  if (layout_.is_padding(index)) return std::nullopt;
  std::int64_t place = 0;
  for (std::size_t dim = 0; dim < index.size(); ++dim) {
    place = place * position_dims_[dim] + index[dim] % position_dims_[dim];
  }
  return place;
}

std::int64_t Rows::planted_count() const { return std::min<std::int64_t>(count_, 4096); }

std::int64_t Rows::usual_place(std::int64_t turn) const {
  if (turn == 1) return 0;
  return length_ - std::max<std::int64_t>(turn, 1);
}

void Rows::plant_in_each(Filler& filler, Arg arg, double value) const {
  if (length_ == 0 || count_ == 0) return;
  const auto number = reference::Number::rounded(to_reference(filler.desc_of(arg).type), value);
  void* const tensor = filler.bytes(arg).data();
  const std::span<const std::int64_t> places = filler.pass().deciding_places;
  const std::int64_t planted = places.empty() ? planted_count() : count_;
  std::vector<std::int64_t> within(places.empty() ? static_cast<std::size_t>(std::min(length_, planted))
                                                  : places.size());
  for (std::size_t turn = 0; turn < within.size(); ++turn) {
    within[turn] =
        offset_within(position_dims_, places.empty() ? usual_place(static_cast<std::int64_t>(turn)) : places[turn]);
  }
  std::size_t turn = 0;
  const auto plant_backwards = [&](std::int64_t first_row, std::int64_t end_row) {
    std::array<std::int64_t, piece_elements> room;
    while (end_row > first_row) {
      const std::span starts(room.data(), std::min(piece_elements, static_cast<std::size_t>(end_row - first_row)));
      end_row -= std::ssize(starts);
      offsets_from(row_dims_, end_row, starts);
      for (std::size_t row = starts.size(); row-- > 0;) {
        number.store(tensor, static_cast<std::size_t>(starts[row] + within[turn]));
        if (++turn == within.size()) turn = 0;
      }
    }
  };
  // From the last row, which is the one in a tail. Where some are left out, those are in the middle.
  plant_backwards(count_ - (planted + 1) / 2, count_);
  plant_backwards(0, planted / 2);
}

}  // namespace benchjit::driver
