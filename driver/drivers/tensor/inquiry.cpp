#include "driver/drivers/tensor/inquiry.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>

#include "driver/drivers/tensor/nonfinite_reach.hpp"
#include "driver/drivers/tensor/team.hpp"
#include "driver/drivers/tensor/verifier.hpp"
#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

using reference::Allowed;
using reference::Number;
using reference::ZeroSigns;

// The number of values from one to the other. None for a NaN, or for two zeros.
std::optional<std::uint64_t> ulps_between(const Number& a, const Number& b) {
  if (a.is_nan() || b.is_nan() || a.ordinal() == b.ordinal()) return std::nullopt;
  return reference::distance_between(a.ordinal(), b.ordinal());
}

// Beyond this, an error is no matter of rounding, and no allowance is suggested for it.
int most_plausible_ulps(reference::Type type) {
  return 1 << (is_floating(type) ? 4 * std::min<std::size_t>(bytes_of(type), 4) - 3 : 1);
}

ZeroSigns zero_signs_of(const Pass& pass) {
  return pass.rule == Rule::loose || pass.allowances.signed_zero ? ZeroSigns::equal : ZeroSigns::differ;
}

// An element that the rule rejects, with all that an allowance may ask about it.
struct Suspect {
  Number got;
  Allowed allowed;
  Allowed if_flushed;  // With subnormal inputs read as zero.
  bool has_nonfinite_input;
};

bool accepts_with_either_zero(Allowed allowed, Number got) {
  allowed.zero_signs = ZeroSigns::equal;
  return allowed.accepts(got);
}

// The smallest normal counts, since a result just below it rounds up to it unless it is flushed.
bool may_flush_to(const Allowed& allowed, Number got) {
  const auto is_tiny = [](Number end) {
    return end.value() != 0 && std::fabs(end.value()) <= smallest_normal(end.type);
  };
  return got.value() == 0 && (is_tiny(allowed.low) || is_tiny(allowed.high));
}

// The allowances that would each let it through.
Allowances allowances_for(const Suspect& suspect, const Allowances& granted) {
  const auto& [got, allowed, if_flushed, has_nonfinite_input] = suspect;
  const bool flushing_matters = allowed.low.bits != if_flushed.low.bits || allowed.high.bits != if_flushed.high.bits;
  // A type without infinities overflows to NaN.
  const bool overflows =
      is_floating(got.type) && std::abs(allowed.nominal.ordinal()) == Number::rounded(got.type, INFINITY).ordinal();
  constexpr std::uint64_t too_many = std::uint64_t{1} << 31;
  std::uint64_t ulps = ulps_between(allowed.nominal, got).value_or(too_many);
  if (granted.subnormals) ulps = std::min(ulps, ulps_between(if_flushed.nominal, got).value_or(too_many));
  return {.signed_zero = got.value() == 0 && accepts_with_either_zero(allowed, got),
          .subnormals = may_flush_to(allowed, got) || may_flush_to(if_flushed, got) ||
                        (flushing_matters && accepts_with_either_zero(if_flushed, got)),
          .nonfinite = has_nonfinite_input || overflows,
          .ulp = ulps < too_many ? static_cast<int>(ulps) : 0};
}

bool grants_one_of(const Allowances& granted, const Allowances& any_of) {
  return (any_of.signed_zero && granted.signed_zero) || (any_of.subnormals && granted.subnormals) ||
         (any_of.nonfinite && granted.nonfinite) || (any_of.ulp > 0 && any_of.ulp <= granted.ulp);
}

}  // namespace

reference::Rule rule_of(const Pass& pass) {
  return pass.rule == Rule::loose ? reference::Rule::loose : reference::Rule::full;
}

void for_each_rejected(const reference::Oracle& oracle, std::size_t output, reference::Walk& walk,
                       const reference::Sure& sure, const Pass& pass, const Rejected& visit) {
  reference::StripBytes room;
  const void* results = walk.stored(*oracle.outputs()[output].tensor, room);
  alignas(64) std::array<std::uint8_t, reference::Strips::max_size> doubts;
  if (!find_doubts(sure, results, walk.size(), zero_signs_of(pass), doubts.data())) return;
  walk.strips().zero_padding(doubts.data(), 1);
  const std::string_view flags(reinterpret_cast<const char*>(doubts.data()), walk.size());
  for (std::size_t i = flags.find(1); i != std::string_view::npos; i = flags.find(1, i + 1)) {
    Allowed allowed = oracle.allowed(output, {walk, i}, rule_of(pass));
    if (pass.allowances.signed_zero) allowed.zero_signs = ZeroSigns::equal;
    const Number got = Number::load(sure.type, results, i);
    if (!allowed.accepts(got) && !visit(i, got, allowed)) return;
  }
}

void NeededAllowances::add(const Allowances& any_of) {
  int& most =
      ulps_by_flags_[(any_of.signed_zero ? 1U : 0U) | (any_of.subnormals ? 2U : 0U) | (any_of.nonfinite ? 4U : 0U)];
  most = std::max(most, any_of.ulp > 0 ? any_of.ulp : no_ulps_do);
}

void NeededAllowances::add(const NeededAllowances& other) {
  std::ranges::transform(ulps_by_flags_, other.ulps_by_flags_, ulps_by_flags_.begin(), std::ranges::max);
}

std::optional<Allowances> NeededAllowances::least() const {
  std::optional<Allowances> best;
  std::pair<int, int> best_cost{};
  for (std::size_t flags = 0; flags < ulps_by_flags_.size(); ++flags) {
    int ulps = 0;
    for (std::size_t needed = 0; needed < ulps_by_flags_.size(); ++needed) {
      if ((needed & flags) == 0) ulps = std::max(ulps, ulps_by_flags_[needed]);
    }
    const std::pair cost(std::popcount(flags) + (ulps > 0 ? 1 : 0), ulps);
    if (ulps == no_ulps_do || (best && cost >= best_cost)) continue;
    best = Allowances{(flags & 1) != 0, (flags & 2) != 0, (flags & 4) != 0, ulps};
    best_cost = cost;
  }
  return best;
}

Mismatch Inquiry::describe(std::size_t output, reference::Walk& walk, std::size_t place, const Allowed& allowed) const {
  const reference::Operand& tensor = *oracle_.outputs()[output].tensor;
  const reference::Index index = walk.layout().index_of(static_cast<std::int64_t>(walk.strips().start() + place));
  Mismatch mismatch = mismatch_at(tensor, index, allowed.nominal);
  const auto add_value = [&](const std::string& label, DataType type, const Number& value) {
    mismatch.inputs.emplace_back(label, to_value(value));
    mismatch.types.emplace_back(label, type);
  };
  const std::vector<Parameter>& parameters = operation_.parameters();
  const auto is_broadcast = [](std::int64_t dim, std::int64_t whole) { return dim == 1 || dim == whole; };
  for (std::size_t each = 0; each < parameters.size(); ++each) {
    const TensorDesc& input = parameters[each].desc;
    if (parameters[each].role == Role::output || !std::ranges::equal(input.dims, tensor.layout.dims(), is_broadcast))
      continue;
    const auto offset = static_cast<std::size_t>(to_reference(input).broadcast_offset_of(index));
    add_value(shown_name(operation_, each), input.type,
              Number::load(to_reference(input.type), buffers_.at(each), offset));
  }
  for (const auto& [fact, value] : oracle_.facts(output, {walk, place})) mismatch.inputs.emplace_back(fact, value);
  if (ulps_between(allowed.low, allowed.high)) {
    add_value("least_allowed", parameters[tensor.index].desc.type, allowed.low);
    add_value("most_allowed", parameters[tensor.index].desc.type, allowed.high);
  }
  return mismatch;
}

Mismatch Inquiry::mismatch_at(const reference::Operand& tensor, const reference::Index& index,
                              const Number& expected) const {
  const Parameter& parameter = operation_.parameters()[tensor.index];
  const auto offset = static_cast<std::size_t>(tensor.layout.offset_of(index));
  const Number got = Number::load(tensor.type, buffers_.at(tensor.index), offset);
  Mismatch mismatch{name(parameter.arg), index, {}, to_value(expected), to_value(got)};
  mismatch.types.emplace_back(mismatch.tensor, parameter.desc.type);
  const std::optional<std::uint64_t> ulps = ulps_between(expected, got);
  if (ulps && std::isfinite(expected.value()) && std::isfinite(got.value())) mismatch.ulp = static_cast<double>(*ulps);
  const std::span bytes(buffers_.at(tensor.index) + offset * bytes_of(tensor.type), bytes_of(tensor.type));
  mismatch.never_written = !parameter.overwrites && std::ranges::count(bytes, pass_.poison) == std::ssize(bytes);
  return mismatch;
}

void Inquiry::examine_padding() {
  const bool takes_either_zero = zero_signs_of(pass_) == ZeroSigns::equal;
  for (const reference::Oracle::Output& output : oracle_.outputs()) {
    const reference::Operand& tensor = *output.tensor;
    if (tensor.layout.size() == tensor.layout.elements()) continue;
    const std::size_t element_bytes = bytes_of(tensor.type);
    oracle_.walker().for_each_strip(tensor.layout, [&](reference::Walk& walk) {
      const std::size_t start = walk.strips().start();
      const std::byte* got = buffers_.at(tensor.index) + start * element_bytes;
      reference::StripBytes zeroed;
      std::memcpy(zeroed.data(), got, walk.size() * element_bytes);
      walk.strips().zero_padding(zeroed.data(), element_bytes);
      if (std::memcmp(zeroed.data(), got, walk.size() * element_bytes) == 0) return;
      Findings findings;
      NeededAllowances needed;
      for (std::size_t i = 0; i < walk.size(); ++i) {
        const Number value = Number::load(tensor.type, got, i);
        const bool is_zero = value.value() == 0;
        if (value.bits == Number::load(tensor.type, zeroed.data(), i).bits || (is_zero && takes_either_zero)) continue;
        needed.add(Allowances{.signed_zero = is_zero});
        findings.add_mismatch([&] {
          Mismatch mismatch =
              mismatch_at(tensor, tensor.layout.index_of(static_cast<std::int64_t>(start + i)), {tensor.type, 0});
          mismatch.inputs.emplace_back("element", std::string("padding"));
          return mismatch;
        });
      }
      collect(tensor.index, start, std::move(findings), needed);
    });
  }
}

void Inquiry::examine_values(const std::function<bool(std::size_t output, std::int64_t strip)>& is_suspect) {
  const reference::Team team = team_of(default_threads());
  const std::unique_ptr<reference::Oracle> flushing = operation_.oracle();
  flushing->evaluate({buffers_.tensors.data(), reference::Subnormals::flushed}, team, operation_.has_exact_sums(pass_),
                     [](std::size_t, reference::Walk&) {});
  NonfiniteReach reach(operation_, oracle_, buffers_, team);
  oracle_.revisit({buffers_.tensors.data()}, team, [&](std::size_t output, reference::Walk& walk) {
    if (!is_suspect(output, walk.strip())) return;
    const reference::Operand& tensor = *oracle_.outputs()[output].tensor;
    std::array<reference::StripBytes, 2> rooms;
    reference::Sure sure{tensor.type, rooms[0].data(), rooms[1].data()};
    oracle_.screen(output, walk, rule_of(pass_), sure);
    reference::Walk& flushing_walk = flushing->walker().walk_beside(walk);
    Findings findings;
    NeededAllowances needed;
    for_each_rejected(oracle_, output, walk, sure, pass_, [&](std::size_t i, Number got, const Allowed& allowed) {
      const Allowed if_flushed = flushing->allowed(output, {flushing_walk, i}, rule_of(pass_));
      Allowances any_of = allowances_for({got, allowed, if_flushed, reach.reaches(output, walk, i)}, pass_.allowances);
      if (grants_one_of(pass_.allowances, any_of)) return true;
      if (any_of.ulp > most_plausible_ulps(tensor.type)) any_of.ulp = 0;
      needed.add(any_of);
      if (on_wrong_) on_wrong_(walk.strips().start() + i);
      findings.add_mismatch([&] { return describe(output, walk, i, allowed); });
      return true;
    });
    collect(tensor.index, walk.strips().start(), std::move(findings), needed);
  });
}

void Inquiry::collect(std::size_t place, std::size_t offset, Findings findings, const NeededAllowances& needed) {
  if (findings.clean()) return;
  const std::scoped_lock lock(mutex_);
  count_ += findings.mismatches.count;
  needed_.add(needed);
  earliest_.emplace(std::pair(place, offset), std::move(findings));
  if (earliest_.size() > Findings::max_shown) earliest_.erase(std::prev(earliest_.end()));
}

void Inquiry::report(Findings& findings) const {
  Findings all;
  for (const auto& [place, part] : earliest_) all.append(part);
  all.mismatches.count = count_;
  if (count_ > 0) all.covered_by = needed_.least();
  for (const reference::Oracle::Output& output : oracle_.outputs()) {
    all.mismatches.compared += static_cast<std::uint64_t>(output.tensor->layout.size());
  }
  findings.append(all);
}

}  // namespace benchjit::driver
