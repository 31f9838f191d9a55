#include "driver/drivers/tensor/inquiry.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "driver/drivers/tensor/nonfinite_reach.hpp"
#include "driver/drivers/tensor/team.hpp"
#include "driver/drivers/tensor/verifier.hpp"
#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

using reference::Leeway;
using reference::Number;
using reference::ZeroSigns;

// The number of values from one to the other. None for a NaN, or for two zeros.
std::optional<std::uint64_t> ulps_between(const Number& a, const Number& b) {
  if (a.is_nan() || b.is_nan() || a.ordinal() == b.ordinal()) return std::nullopt;
  return static_cast<std::uint64_t>(std::max(a.ordinal(), b.ordinal())) -
         static_cast<std::uint64_t>(std::min(a.ordinal(), b.ordinal()));
}

// Beyond this, an error is no matter of rounding, and no allowance is suggested for it.
std::uint64_t most_plausible_ulps(reference::Type type) {
  return std::uint64_t{1} << (is_floating(type) ? 4 * std::min<std::size_t>(bytes_of(type), 4) - 3 : 1);
}

std::size_t flags_of(bool signed_zero, bool subnormals, bool nonfinite) {
  return (signed_zero ? 1U : 0U) | (subnormals ? 2U : 0U) | (nonfinite ? 4U : 0U);
}

}  // namespace

Leeway leeway_of(const Pass& pass) { return pass.rule == Rule::loose ? Leeway::loose : Leeway::stated; }

reference::Slack granted_slack(const Pass& pass) {
  const bool is_loose = pass.rule == Rule::loose;
  return {is_loose ? 1 : 0, is_loose || pass.allowances.signed_zero ? ZeroSigns::equal : ZeroSigns::differ};
}

bool Excuses::are_granted_by(const Allowances& allowances) const {
  return (signed_zero && allowances.signed_zero) || (subnormals && allowances.subnormals) ||
         (nonfinite && allowances.nonfinite) || (ulp && *ulp <= static_cast<std::uint64_t>(allowances.ulp));
}

void Cover::add(const Excuses& excuses) {
  std::uint64_t& most = ulps_by_flags_[flags_of(excuses.signed_zero, excuses.subnormals, excuses.nonfinite)];
  most = std::max(most, excuses.ulp.value_or(no_excuse));
}

void Cover::add(const Cover& other) {
  std::ranges::transform(ulps_by_flags_, other.ulps_by_flags_, ulps_by_flags_.begin(), std::ranges::max);
}

std::optional<Allowances> Cover::least() const {
  std::optional<Allowances> best;
  std::pair<int, std::uint64_t> best_cost{};
  for (std::size_t flags = 0; flags < ulps_by_flags_.size(); ++flags) {
    std::uint64_t ulps = 0;
    for (std::size_t needed = 0; needed < ulps_by_flags_.size(); ++needed) {
      if ((needed & flags) == 0) ulps = std::max(ulps, ulps_by_flags_[needed]);
    }
    const std::pair cost(std::popcount(flags) + (ulps > 0 ? 1 : 0), ulps);
    if (ulps == no_excuse || (best && cost >= best_cost)) continue;
    best = Allowances{(flags & 1) != 0, (flags & 2) != 0, (flags & 4) != 0, static_cast<int>(ulps)};
    best_cost = cost;
  }
  return best;
}

// One strip of one output, beside what is expected of it with subnormal inputs kept, and with them read as zero.
class Inquiry::StripExaminer {
 public:
  StripExaminer(Inquiry& inquiry, std::size_t output, reference::Walk& walk, const reference::Oracle& flushing,
                reference::Walk& flushing_walk)
      : inquiry_(inquiry),
        output_(output),
        tensor_(*inquiry.oracle_.outputs()[output].tensor),
        walk_(walk),
        slack_(granted_slack(inquiry.pass_)),
        got_(walk.stored(tensor_, room_)),
        allowed_(inquiry.oracle_, output, walk, leeway_of(inquiry.pass_)),
        nominal_(inquiry.oracle_, output, walk, Leeway::none),
        flushed_allowed_(flushing, output, flushing_walk, leeway_of(inquiry.pass_)),
        flushed_nominal_(flushing, output, flushing_walk, Leeway::none) {}

  // `is_reached` is nonzero where an input is NaN or infinite.
  void examine(const reference::Values& is_reached) {
    std::vector<char> is_element(walk_.size(), 1);
    walk_.strips().zero_padding(is_element.data(), 1);
    Findings findings;
    Cover cover;
    for (std::size_t i = 0; i < walk_.size(); ++i) {
      if (is_element[i] == 0 || are_right(allowed_.values, got_, i, 1, slack_)) continue;
      Excuses excuses = excuses_for(i, is_reached[i] != 0);
      if (excuses.are_granted_by(inquiry_.pass_.allowances)) continue;
      if (excuses.ulp > most_plausible_ulps(tensor_.type)) excuses.ulp.reset();
      cover.add(excuses);
      if (inquiry_.on_wrong_) inquiry_.on_wrong_(walk_.strips().start() + i);
      findings.add_mismatch([&] { return describe(i); });
    }
    inquiry_.collect(tensor_.index, walk_.strips().start(), std::move(findings), cover);
  }

 private:
  // Expected values, with the room for them.
  struct Expectation {
    Expectation(const reference::Oracle& oracle, std::size_t output, reference::Walk& walk, Leeway leeway)
        : values{oracle.outputs()[output].tensor->type, rooms[0].data(), rooms[1].data()} {
      oracle.expect(output, walk, leeway, values);
    }

    Number low(std::size_t i) const { return Number::load(values.type, values.low, i); }
    Number high(std::size_t i) const {
      return values.form >= reference::Form::either ? Number::load(values.type, values.high, i) : low(i);
    }

    std::array<reference::StripBytes, 2> rooms;
    reference::Expected values;
  };

  Excuses excuses_for(std::size_t i, bool is_reached) const {
    const Allowances& granted = inquiry_.pass_.allowances;
    const Number got = Number::load(tensor_.type, got_, i);
    const Number nominal = nominal_.low(i);
    const reference::Slack either_zero{slack_.ulps, ZeroSigns::equal};
    Excuses excuses;
    excuses.signed_zero = got.value() == 0 && are_right(allowed_.values, got_, i, 1, either_zero);
    excuses.subnormals = is_flushed(got, allowed_, i) || is_flushed(got, flushed_allowed_, i) ||
                         (flushing_matters(i) && are_right(flushed_allowed_.values, got_, i, 1, either_zero));
    // A type without infinities overflows to NaN.
    excuses.nonfinite =
        is_reached || (is_floating(tensor_.type) && same_size(nominal, Number::rounded(tensor_.type, INFINITY)));
    excuses.ulp = ulps_between(nominal, got);
    if (const auto flushed = ulps_between(flushed_nominal_.low(i), got); flushed && granted.subnormals) {
      excuses.ulp = std::min(excuses.ulp.value_or(*flushed), *flushed);
    }
    return excuses;
  }

  static bool same_size(const Number& a, const Number& b) { return std::abs(a.ordinal()) == std::abs(b.ordinal()); }

  bool flushing_matters(std::size_t i) const {
    return allowed_.low(i).bits != flushed_allowed_.low(i).bits ||
           allowed_.high(i).bits != flushed_allowed_.high(i).bits;
  }

  // The smallest normal counts, since a result just below it rounds up to it unless it is flushed.
  bool is_flushed(const Number& got, const Expectation& expected, std::size_t i) const {
    const auto is_tiny = [&](const Number& end) {
      return end.value() != 0 && std::fabs(end.value()) <= smallest_normal(tensor_.type);
    };
    return got.value() == 0 && (is_tiny(expected.low(i)) || is_tiny(expected.high(i)));
  }

  Mismatch describe(std::size_t i) const {
    const reference::Index index = walk_.layout().index_of(static_cast<std::int64_t>(walk_.strips().start() + i));
    Mismatch mismatch = inquiry_.mismatch_at(tensor_, index, nominal_.low(i));
    const std::vector<Parameter>& parameters = inquiry_.operation_.parameters();
    const auto is_broadcast = [](std::int64_t dim, std::int64_t whole) { return dim == 1 || dim == whole; };
    for (std::size_t place = 0; place < parameters.size(); ++place) {
      const TensorDesc& input = parameters[place].desc;
      if (parameters[place].role == Role::output ||
          !std::ranges::equal(input.dims, tensor_.layout.dims(), is_broadcast)) {
        continue;
      }
      const auto offset = static_cast<std::size_t>(to_reference(input).broadcast_offset_of(index));
      add_value(mismatch, shown_name(inquiry_.operation_, place), input.type,
                Number::load(to_reference(input.type), inquiry_.buffers_.at(place), offset));
    }
    for (const auto& [fact, value] : inquiry_.oracle_.facts(output_, index)) mismatch.inputs.emplace_back(fact, value);
    if (allowed_.values.form == reference::Form::between && ulps_between(allowed_.low(i), allowed_.high(i))) {
      add_value(mismatch, "least_allowed", parameters[tensor_.index].desc.type, allowed_.low(i));
      add_value(mismatch, "most_allowed", parameters[tensor_.index].desc.type, allowed_.high(i));
    }
    return mismatch;
  }

  static void add_value(Mismatch& mismatch, const std::string& label, DataType type, const Number& value) {
    mismatch.inputs.emplace_back(label, to_value(value));
    mismatch.types.emplace_back(label, type);
  }

  Inquiry& inquiry_;
  std::size_t output_;
  const reference::Operand& tensor_;
  reference::Walk& walk_;
  reference::Slack slack_;
  reference::StripBytes room_;
  const void* got_;
  Expectation allowed_;
  Expectation nominal_;
  Expectation flushed_allowed_;
  Expectation flushed_nominal_;
};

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
  const bool takes_either_zero = granted_slack(pass_).zero_signs == ZeroSigns::equal;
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
      Cover cover;
      for (std::size_t i = 0; i < walk.size(); ++i) {
        const Number value = Number::load(tensor.type, got, i);
        const bool is_zero = value.value() == 0;
        if (value.bits == Number::load(tensor.type, zeroed.data(), i).bits || (is_zero && takes_either_zero)) continue;
        cover.add(Excuses{.signed_zero = is_zero});
        findings.add_mismatch([&] {
          Mismatch mismatch =
              mismatch_at(tensor, tensor.layout.index_of(static_cast<std::int64_t>(start + i)), {tensor.type, 0});
          mismatch.inputs.emplace_back("element", std::string("padding"));
          return mismatch;
        });
      }
      collect(tensor.index, start, std::move(findings), cover);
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
    reference::Walk& flushing_walk = flushing->walker().walk(*flushing->outputs()[output].walked, walk.thread());
    flushing_walk.seek(walk.strip());
    reference::Values is_reached;
    reach.read(output, walk, is_reached);
    StripExaminer(*this, output, walk, *flushing, flushing_walk).examine(is_reached);
  });
}

void Inquiry::collect(std::size_t place, std::size_t offset, Findings findings, const Cover& cover) {
  if (findings.clean()) return;
  const std::scoped_lock lock(mutex_);
  count_ += findings.mismatches.count;
  cover_.add(cover);
  earliest_.emplace(std::pair(place, offset), std::move(findings));
  if (earliest_.size() > Findings::max_shown) earliest_.erase(std::prev(earliest_.end()));
}

void Inquiry::report(Findings& findings) const {
  Findings all;
  for (const auto& [place, part] : earliest_) all.append(part);
  all.mismatches.count = count_;
  if (count_ > 0) all.covered_by = cover_.least();
  for (const reference::Oracle::Output& output : oracle_.outputs()) {
    all.mismatches.compared += static_cast<std::uint64_t>(output.tensor->layout.size());
  }
  findings.append(all);
}

}  // namespace benchjit::driver
