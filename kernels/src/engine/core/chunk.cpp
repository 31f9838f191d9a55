#include "engine/core/chunk.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "benchjit/emit/memory.hpp"
#include "rounding.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

// Zero in each lane for which `is_kept` is false.
template <class IsKept>
Vec with_lanes_cleared(Vec value, const IsKept& is_kept) {
  const auto bytes = static_cast<std::size_t>(bytes_of(value.type()));
  VecImage kept{};
  for (std::size_t byte = 0; byte < kept.size(); ++byte) kept[byte] = is_kept(byte / bytes) ? 0xff : 0;
  const Source mask = value.generator().constants().frequent(value.shape(), kept);
  return bit_and(std::move(value), mask);
}

Vec without_padding(Vec value, std::span<const int> slots) {
  if (std::ranges::find(slots, padding_slot) == slots.end()) return value;
  return with_lanes_cleared(std::move(value),
                            [&](std::size_t lane) { return lane < slots.size() && slots[lane] != padding_slot; });
}

Vec with_neutral_dead_lanes(Vec terms, int live, emit::Binary combine) {
  if (live == terms.lanes()) return terms;
  terms = with_lanes_cleared(std::move(terms), [&](std::size_t lane) { return std::cmp_less(lane, live); });
  fill_dead_lanes(terms, live, neutral_term(combine, terms.type()));
  return terms;
}

Vec prepared(Vec value, const Location& from) {
  return from.prepare != nullptr && *from.prepare ? (*from.prepare)(std::move(value)) : value;
}

}  // namespace

Vec load_values(Generator& generator, VecShape shape, const Location& from, int first, int count) {
  return prepared(load_as(generator, shape, from.type, from.at(first), from.has_slack ? shape.lanes() : count), from);
}

Vec broadcast_value(Generator& generator, VecShape shape, const Location& from) {
  if (from.type == shape.type) return prepared(load_broadcast(generator, shape, from.address), from);
  Vec value = load_as(generator, {shape.type, 16}, from.type, from.address, 1).as(shape);
  broadcast(value, value);
  return prepared(std::move(value), from);
}

void store_at(const Location& to, int first, const Vec& bits, int count) {
  if (to.spacing != 1) return store_spaced(to.at(first), bits, count, static_cast<int>(to.spacing));
  if (to.stream_alignment != 0) return store_streaming(to.at(first), bits, count, to.stream_alignment);
  to.may_be_input ? store_unmasked(to.at(first), bits, count) : store(to.at(first), bits, count);
}

int Chunk::live_lanes(int part) const { return std::min(shape_.lanes(), count_ - part * shape_.lanes()); }

int Chunk::parts_per_register(DataType stored) const { return bytes_of(shape_.type) / bytes_of(stored); }

Group Chunk::load(OperandId input) {
  const std::optional<Location> from = site_.locate(input, Use::input);
  if (from && from->is_uniform) {
    return Group(std::vector(static_cast<std::size_t>(parts()), broadcast_value(generator_, shape_, *from)));
  }
  std::vector<Vec> values;
  values.reserve(static_cast<std::size_t>(parts()));
  for (int part = 0; part < parts(); ++part) values.push_back(load(input, from, part));
  return Group(std::move(values));
}

Vec Chunk::load(OperandId input, const std::optional<Location>& from, int part) {
  if (!from) return site_.fetch(input, part);
  if (from->is_uniform) return broadcast_value(generator_, shape_, *from);
  return load_values(generator_, shape_, *from, part * shape_.lanes(), live_lanes(part));
}

VecShape Chunk::shape_of_bits(DataType stored, int first) const {
  const int count = std::clamp(count_ - first, shape_.lanes(), parts_per_register(stored) * shape_.lanes());
  return {stored, std::max(16, static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))) * bytes_of(stored))};
}

std::vector<Vec> Chunk::load_bits(OperandId input) {
  const Location from = site_.locate(input, Use::input).value();
  has_loaded_bits_ = true;
  const int per_register = parts_per_register(from.type) * shape_.lanes();
  std::vector<Vec> bits;
  for (int first = 0; first < count_; first += per_register) {
    const int count = std::min(per_register, count_ - first);
    bits.push_back(emit::load(generator_, shape_of_bits(from.type, first), from.at(first), count));
  }
  return bits;
}

std::vector<Vec> Chunk::narrow(std::vector<Vec> parts, DataType stored, Values values) const {
  std::vector<Vec> bits;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto end = first + std::min<std::ptrdiff_t>(parts_per_register(stored), parts.end() - first);
    bits.push_back(emit::narrow({std::make_move_iterator(first), std::make_move_iterator(end)}, stored, values));
    first = end;
  }
  return bits;
}

void Chunk::store(OperandId result, Group value, Values values) {
  std::optional<DataType> stored;
  if (const std::optional<Location> to = site_.locate(result, Use::result)) stored = to->type;
  if (!stored) return;
  store_bits(result, narrow(std::move(value).release(), *stored, values));
}

void Chunk::store_bits(OperandId result, std::vector<Vec> bits) {
  const std::optional<Location> to = site_.locate(result, Use::result);
  if (!to) {
    if (site_.keep) site_.keep(result, std::move(bits));
    return;
  }
  const int per_register = parts_per_register(to->type) * shape_.lanes();
  for (int first = 0; Vec & value : bits) {
    const int count = std::min(per_register, (to->has_slack ? parts() * shape_.lanes() : count_) - first);
    if (!slots_.empty()) {
      value = without_padding(std::move(value),
                              slots_.subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(count)));
    }
    store_at(*to, first, value, count);
    first += per_register;
  }
}

void Chunk::accumulate(OperandId total, const Group& terms) {
  for (int part = 0; const Vec& term : terms.parts()) {
    site_.update(total, part, [&](emit::Binary combine, const Vec& accumulator) {
      const Vec live = with_neutral_dead_lanes(term, live_lanes(part), combine);
      // These two test their first operand for NaN. The term goes first, so that the test needn't wait for the
      // accumulator.
      if (combine == emit::Binary::min_or_nan || combine == emit::Binary::max_or_nan) {
        return copy(accumulator, result_of(combine, live, accumulator));
      }
      compute(combine, accumulator, accumulator, live);
    });
    ++part;
  }
}

void Chunk::accumulate_product(OperandId total, const Group& a, const Group& b) {
  for (int part = 0; const Vec& first : a.parts()) {
    const Vec& second = b.parts()[static_cast<std::size_t>(part)];
    update(total, part, [&](const Vec& sum) {
      if (live_lanes(part) == shape_.lanes()) return mul_add(sum, first, second, sum);
      add(sum, sum, with_neutral_dead_lanes(mul(first, second), live_lanes(part), emit::Binary::add));
    });
    ++part;
  }
}

void Chunk::update(OperandId total, int part, const Update& update) {
  site_.update(total, part, [&](emit::Binary, const Vec& accumulator) { update(accumulator); });
}

Values values_of(DataType type) { return is_floating(type) || bytes_of(type) > 1 ? Values::any : Values::in_range; }

std::uint64_t neutral_term(emit::Binary combine, DataType type) {
  return combine == emit::Binary::add ? 0 : neutral_bits(combine, type);
}

void make_neutral(const Vec& terms, emit::Binary combine) {
  if (combine == emit::Binary::add) return clear(terms);
  copy(terms, splat_bits(terms, neutral_term(combine, terms.type())));
}

Vec neutral_terms(Generator& generator, VecShape shape, emit::Binary combine) {
  Vec terms = generator.vec(shape);
  make_neutral(terms, combine);
  return terms;
}

}  // namespace benchjit::engine
