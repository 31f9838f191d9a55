#include "engine/generate/slot_map.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "benchjit/emit/operations.hpp"
#include "benchjit/emit/shuffles.hpp"

namespace benchjit::engine {

using namespace emit;

namespace {

static_assert(padding_slot == zero_lane, "padding takes a value of zero, whatever the table holds there");

// The lowest and highest slot, ignoring the negative entries of lanes that have none.
std::optional<std::ranges::minmax_result<int>> range_of(std::vector<int> slots) {
  std::erase_if(slots, [](int slot) { return slot < 0; });
  return slots.empty() ? std::nullopt : std::optional(std::ranges::minmax(slots));
}

struct Window {
  int first;
  int count;
};

// A window that holds the lowest of the wanted elements. A narrower load crosses fewer cache lines, but can't be part
// of a conversion's own instruction.
Window window_on(std::span<const int> wanted, int lowest, int lanes, int extent, bool may_narrow) {
  int last = lowest;
  for (const int element : wanted) last = element < lowest + lanes ? std::max(last, element) : last;
  const auto needed = static_cast<int>(std::bit_ceil(static_cast<unsigned>(last - lowest + 1)));
  const int count = std::min(may_narrow ? needed : lanes, extent);
  const int aligned = lowest / count * count;
  return {std::min(last < aligned + count ? aligned : lowest, extent - count), count};
}

// As `permute`, but the lanes that it would make zero are neutral.
Vec permute_terms(const Vec& terms, std::span<const int> from, emit::Binary combine) {
  Vec moved = permute(terms, from);
  const std::uint64_t neutral = neutral_term(combine, terms.type());
  if (neutral == 0 || std::ranges::count(from, zero_lane) == 0) return moved;
  const auto lane_bytes = static_cast<std::size_t>(bytes_of(terms.type()));
  VecImage image{};
  for (std::size_t lane = 0; lane < from.size(); ++lane) {
    if (from[lane] == zero_lane) std::memcpy(&image[lane * lane_bytes], &neutral, lane_bytes);
  }
  return bit_or(std::move(moved), {terms.generator().constants().address(image), Alignment::vector});
}

// Combines lanes that have the same slot, in pairs, until each slot has one lane. In `slots`, the lanes that were
// merged away become any_lane.
Vec with_one_lane_a_slot(Vec terms, std::vector<int>& slots, emit::Binary combine) {
  for (;;) {
    std::vector<int> partners(slots.size(), any_lane);
    bool paired = false;
    for (auto lane = slots.begin(); lane != slots.end(); ++lane) {
      if (*lane < 0) continue;
      const auto partner = std::find(lane + 1, slots.end(), *lane);
      int& from = partners[static_cast<std::size_t>(lane - slots.begin())];
      from = zero_lane;
      if (partner == slots.end()) continue;
      from = static_cast<int>(partner - slots.begin());
      *partner = any_lane;
      paired = true;
    }
    if (!paired) return terms;
    terms = result_of(combine, permute_terms(terms, partners, combine), terms);
  }
}

}  // namespace

SlotMap::SlotMap(const Evaluator& evaluator, std::span<const int> slots)
    : evaluator_(evaluator), slots_(slots), lanes_(evaluator.fit().lanes()), extent_(std::ranges::max(slots) + 1) {
  if (!evaluator.fit().has_total) return;
  last_vector_.resize(static_cast<std::size_t>(divide_up(extent_, lanes_)));
  for (int index = 0; const int slot : slots) {
    if (slot >= 0) last_vector_[static_cast<std::size_t>(slot / lanes_)] = index / lanes_;
    ++index;
  }
}

std::vector<int> SlotMap::slots_of(int vector) const {
  const auto rest = slots_.subspan(static_cast<std::size_t>(vector) * static_cast<std::size_t>(lanes_));
  std::vector<int> slots(static_cast<std::size_t>(lanes_), any_lane);
  std::copy_n(rest.begin(), std::min(rest.size(), slots.size()), slots.begin());
  return slots;
}

// Loads a window of consecutive elements, and permutes the wanted ones into their lanes. It repeats this until all
// lanes are filled.
Vec gather(Generator& generator, VecShape shape, Location from, std::vector<int> wanted, int extent) {
  const int lanes = shape.lanes();
  std::optional<Vec> values;
  std::vector<int> picks = wanted;  // Where each lane is in `values`, once a window has held it.
  for (int& pick : picks) pick = pick == zero_lane ? zero_lane : any_lane;
  while (const auto range = range_of(wanted)) {
    if (!values && range->min == range->max) {
      from.address = from.at(range->min);
      return broadcast_value(generator, shape, from);
    }
    const Window window = window_on(wanted, range->min, lanes, extent, from.type == shape.type);
    for (std::size_t lane = 0; lane < wanted.size(); ++lane) {
      if (wanted[lane] < 0 || wanted[lane] >= window.first + window.count) continue;
      picks[lane] = std::exchange(wanted[lane], any_lane) - window.first + (values ? lanes : 0);
    }
    Vec loaded = load_values(generator, shape, from, window.first, window.count);
    if (!values) {
      values = std::move(loaded);
      continue;
    }
    values = permute(std::move(*values), std::move(loaded), picks);
    for (int lane = 0; int& pick : picks) {
      if (pick >= 0) pick = lane;
      ++lane;
    }
  }
  return values ? permute(std::move(*values), picks) : zeros(generator, shape);
}

Vec SlotMap::gather(const Binding& input, int vector) const {
  const Location from =
      input.reach == Reach::gathered ? evaluator_.locate(input) : evaluator_.locate(input, evaluator_.walker().b());
  return engine::gather(evaluator_.generator(), evaluator_.fit().shape, from, slots_of(vector), extent_);
}

void SlotMap::pour(const TotalTable& table) const {
  for (int first = 0; first < extent_; first += lanes_) {
    table.pour(evaluator_.fit().shape, first, std::min(lanes_, extent_ - first));
  }
}

bool SlotMap::is_one_to_one() const {
  int element = 0;
  return std::ranges::all_of(slots_, [&](int slot) { return slot == element++; }) && element % lanes_ == 0;
}

void SlotMap::scatter(int vector, Vec terms, const TotalTable& table) {
  std::vector<int> slots = slots_of(vector);
  terms = with_one_lane_a_slot(std::move(terms), slots, table.combine());
  while (const auto range = range_of(slots)) {
    const int group = range->min / lanes_;
    const int first = group * lanes_;
    const int count = std::min(lanes_, extent_ - first);
    std::vector<int> from(slots.size(), any_lane);
    std::fill_n(from.begin(), count, zero_lane);
    for (int lane = 0; int& slot : slots) {
      if (slot >= 0 && slot < first + lanes_) {
        from[static_cast<std::size_t>(std::exchange(slot, any_lane) - first)] = lane;
      }
      ++lane;
    }
    Vec totals = permute_terms(terms, from, table.combine());
    if (auto earlier = unfinished_.extract(group))
      totals = result_of(table.combine(), std::move(totals), earlier.mapped());
    if (last_vector_[static_cast<std::size_t>(group)] == vector) {
      table.add(first, std::move(totals), count);
    } else {
      unfinished_.emplace(group, std::move(totals));
    }
  }
}

}  // namespace benchjit::engine
