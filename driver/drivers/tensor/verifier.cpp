#include "driver/drivers/tensor/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "driver/base/round_up.hpp"
#include "driver/drivers/tensor/filler.hpp"
#include "driver/drivers/tensor/inquiry.hpp"
#include "driver/drivers/tensor/reach.hpp"
#include "driver/drivers/tensor/team.hpp"

namespace benchjit::driver {
namespace {

// Whether the definition accepts any value at all for one of this strip's samples. The screen can't tell, and asking
// about every element is slow, so each output has 16 samples. If half of its elements are unjudged, the chance that all
// the samples miss them is 2^-16.
bool samples_unjudged(const reference::Oracle& oracle, std::size_t output, reference::Walk& walk,
                      reference::Rule rule) {
  constexpr std::int64_t samples = 16;
  const auto samples_before = [&](std::int64_t strip) { return samples * strip / walk.strips().count(); };
  for (std::int64_t sample = samples_before(walk.strip()); sample < samples_before(walk.strip() + 1); ++sample) {
    // A large prime, so as not to keep step with any row.
    const std::size_t place = static_cast<std::size_t>(sample) * 2654435761U % walk.size();
    const std::optional<std::size_t> element = walk.strips().element_near(place);
    if (element && oracle.allowed(output, {walk, *element}, rule).is_anything()) return true;
  }
  return false;
}

std::int64_t count_judged(reference::Oracle& oracle, std::size_t output, reference::Rule rule, Reach& outside) {
  std::atomic<std::int64_t> judged = 0;
  oracle.walker().for_each_strip(*oracle.outputs()[output].walked, [&](reference::Walk& walk) {
    std::int64_t in_strip = 0;
    walk.strips().for_each_element([&](std::size_t i) {
      in_strip += oracle.allowed(output, {walk, i}, rule).is_anything() || outside.reaches(output, walk, i) ? 0 : 1;
    });
    judged += in_strip;
  });
  return judged;
}

}  // namespace

std::string shown_name(const TensorOperation& operation, std::size_t place) {
  const std::string own = name(operation.parameters()[place].arg);
  return operation.is_argument(place) ? own : own + "_before";
}

TensorVerifier::TensorVerifier(const TensorOperation& operation) : operation_(operation), oracle_(operation.oracle()) {}

std::size_t TensorVerifier::working_bytes() const { return oracle_->working_bytes(default_threads()); }

// For the low ends, or for the high ones.
std::size_t TensorVerifier::memo_bytes_of(std::size_t output) const {
  const reference::Oracle::Output& each = oracle_->outputs()[output];
  return round_up_to(static_cast<std::size_t>(each.walked->size()) * bytes_of(each.tensor->type), 64);
}

std::size_t TensorVerifier::memo_bytes() const {
  std::size_t bytes = 0;
  for (std::size_t output = 0; output < oracle_->outputs().size(); ++output) bytes += 2 * memo_bytes_of(output);
  return bytes;
}

bool TensorVerifier::is_right(std::size_t output, reference::Walk& walk, const Pass& pass) {
  const reference::Type type = oracle_->outputs()[output].tensor->type;
  StripState& state = strips_[output][static_cast<std::size_t>(walk.strip())];
  const bool is_first_look = !is_memo_filled_ || pass.memo.empty();
  if (is_first_look && is_ordinary(pass)) state.has_unjudged = samples_unjudged(*oracle_, output, walk, rule_of(pass));
  if (pass.memo.empty() && oracle_->holds_nominal_values(output, walk)) return true;
  std::array<reference::StripBytes, 2> rooms;
  reference::Sure sure{type, rooms[0].data(), rooms[1].data(), state.form};
  if (!pass.memo.empty()) {
    std::byte* place = pass.memo.data() + walk.strips().start() * bytes_of(type);
    for (std::size_t earlier = 0; earlier < output; ++earlier) place += 2 * memo_bytes_of(earlier);
    sure.low = place;
    sure.high = place + memo_bytes_of(output);
  }
  if (is_first_look) {
    oracle_->screen(output, walk, rule_of(pass), sure);
    state.form = sure.form;
  }
  bool is_rejected = false;
  for_each_rejected(*oracle_, output, walk, sure, pass, [&](const auto&...) {
    is_rejected = true;
    return false;
  });
  return !is_rejected;
}

std::optional<std::string> TensorVerifier::mistrust(const Pass& pass, const Buffers& buffers) {
  for (std::size_t output = 0; output < strips_.size(); ++output) {
    if (!pass.allowances.limits_domain() && std::ranges::none_of(strips_[output], &StripState::has_unjudged)) continue;
    Reach outside(Reach::Of::outside, pass.allowances.domain, operation_, *oracle_, buffers);
    const reference::Operand& tensor = *oracle_->outputs()[output].tensor;
    const std::int64_t elements = tensor.layout.elements();
    const std::int64_t judged = count_judged(*oracle_, output, rule_of(pass), outside);
    if (2 * judged >= elements) continue;
    return fmt::format("the reference can judge {} of the {} values of {} on ordinary data",
                       judged == 0 ? "none" : fmt::format("only {}", judged), elements,
                       shown_name(operation_, tensor.index));
  }
  return std::nullopt;
}

void TensorVerifier::verify(const Pass& pass, const Buffers& buffers, Findings& findings,
                            const WrongElement& on_wrong) {
  reference::Conventions conventions{.rounded_mean = pass.allowances.rounded_mean};
  const reference::Inputs inputs{.addresses = buffers.tensors.data(), .conventions = conventions};
  const reference::Team team = team_of(default_threads());
  oracle_->walker().start(inputs, team);
  for (std::size_t output = strips_.size(); output < oracle_->outputs().size(); ++output) {
    strips_.emplace_back(oracle_->walker().walk(*oracle_->outputs()[output].walked, 0).strips().count());
  }

  std::atomic<bool> has_suspects = false;
  const auto judge = [&](std::size_t output, reference::Walk& walk) {
    const bool is_suspect = !is_right(output, walk, pass);
    strips_[output][static_cast<std::size_t>(walk.strip())].is_suspect = is_suspect;
    if (is_suspect) has_suspects = true;
  };
  if (std::exchange(is_evaluated_, true)) {
    oracle_->revisit(inputs, team, judge);
  } else {
    oracle_->evaluate(inputs, team, operation_.has_exact_sums(pass), judge);
  }
  is_memo_filled_ |= !pass.memo.empty();

  const bool may_follow_onnx = pass.allowances.onnx && operation_.conventions().onnx;
  Findings found = inquire(pass, buffers, conventions, has_suspects, may_follow_onnx ? nullptr : on_wrong);
  // The whole pass is judged either by ONNX's conventions or by ours. If each value could follow either, a kernel that
  // rounds ties wrongly would pass.
  if (may_follow_onnx && !found.clean()) {
    Findings as_onnx = inquire(pass, buffers, {conventions.rounded_mean, true}, true, {});
    conventions.onnx = as_onnx.mismatches.count <= found.mismatches.count;
    if (conventions.onnx) found = std::move(as_onnx);
    if (on_wrong) inquire(pass, buffers, conventions, true, on_wrong);
  }
  findings.append(found);
}

Findings TensorVerifier::inquire(const Pass& pass, const Buffers& buffers, reference::Conventions conventions,
                                 bool has_suspects, const WrongElement& on_wrong) {
  std::optional<Survey> survey;
  if (pass.is_survey) survey.emplace(operation_, pass, buffers, special_rows_);
  Inquiry inquiry(operation_, *oracle_, pass, buffers, on_wrong);
  inquiry.examine_padding();
  if (has_suspects || survey) {
    inquiry.examine_values(conventions, survey ? &*survey : nullptr, [&](std::size_t output, std::int64_t strip) {
      return strips_[output][static_cast<std::size_t>(strip)].is_suspect;
    });
  }
  Findings findings;
  inquiry.report(findings);
  if (survey) findings.errors = survey->errors();
  return findings;
}

}  // namespace benchjit::driver
