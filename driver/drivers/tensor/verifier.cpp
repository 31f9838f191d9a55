#include "driver/drivers/tensor/verifier.hpp"

#include <fmt/core.h>

#include <atomic>

#include "driver/base/round_up.hpp"
#include "driver/drivers/tensor/filler.hpp"
#include "driver/drivers/tensor/inquiry.hpp"
#include "driver/drivers/tensor/team.hpp"

namespace benchjit::driver {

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
  const reference::Oracle::Output& each = oracle_->outputs()[output];
  const reference::Type type = each.tensor->type;
  std::array<reference::StripBytes, 3> rooms;
  const void* got = walk.stored(*each.tensor, rooms[2]);
  const reference::Slack slack = granted_slack(pass);

  StripState& state = strips_[output][static_cast<std::size_t>(walk.strip())];
  reference::Expected expected{type, rooms[0].data(), rooms[1].data()};
  if (!pass.memo.empty()) {
    std::byte* place = pass.memo.data() + walk.strips().start() * bytes_of(type);
    for (std::size_t earlier = 0; earlier < output; ++earlier) place += 2 * memo_bytes_of(earlier);
    expected.low = place;
    expected.high = place + memo_bytes_of(output);
  }
  if (is_memo_filled_ && !pass.memo.empty()) {
    expected.form = state.form;
    expected.zero_signs = state.zero_signs;
  } else {
    oracle_->expect(output, walk, each.is_mostly_exact ? reference::Leeway::none : leeway_of(pass), expected);
    state.form = expected.form;
    state.zero_signs = expected.zero_signs;
    if (is_ordinary(pass)) state.unjudged = static_cast<std::uint16_t>(count_unjudged(expected, walk.size()));
  }
  if (are_right(expected, got, 0, walk.size(), slack)) return true;
  if (!each.is_mostly_exact) return false;

  reference::Expected with_leeway{type, rooms[0].data(), rooms[1].data()};
  oracle_->expect(output, walk, leeway_of(pass), with_leeway);
  return are_right(with_leeway, got, 0, walk.size(), slack);
}

std::optional<std::string> TensorVerifier::mistrust() const {
  for (std::size_t output = 0; output < strips_.size(); ++output) {
    const reference::Operand& tensor = *oracle_->outputs()[output].tensor;
    const std::int64_t elements = tensor.layout.elements();
    std::int64_t judged = elements;
    for (const StripState& strip : strips_[output]) judged -= strip.unjudged;
    if (2 * judged >= elements) continue;
    return fmt::format("the reference can judge {} of the {} values of {} on ordinary data",
                       judged == 0 ? "none" : fmt::format("only {}", judged), elements,
                       shown_name(operation_, tensor.index));
  }
  return std::nullopt;
}

void TensorVerifier::verify(const Pass& pass, const Buffers& buffers, Findings& findings,
                            const WrongElement& on_wrong) {
  const reference::Inputs inputs{buffers.tensors.data()};
  const reference::Team team = team_of(default_threads());
  oracle_->walker().start(inputs, team);
  for (std::size_t output = strips_.size(); output < oracle_->outputs().size(); ++output) {
    strips_.emplace_back(oracle_->walker().walk(*oracle_->outputs()[output].walked, 0).strips().count());
  }

  std::atomic<bool> has_suspects = false;
  const auto screen = [&](std::size_t output, reference::Walk& walk) {
    const bool is_suspect = !is_right(output, walk, pass);
    strips_[output][static_cast<std::size_t>(walk.strip())].is_suspect = is_suspect;
    if (is_suspect) has_suspects = true;
  };
  if (std::exchange(is_evaluated_, true)) {
    oracle_->revisit(inputs, team, screen);
  } else {
    oracle_->evaluate(inputs, team, operation_.has_exact_sums(pass), screen);
  }
  is_memo_filled_ |= !pass.memo.empty();

  Inquiry inquiry(operation_, *oracle_, pass, buffers, on_wrong);
  inquiry.examine_padding();
  if (has_suspects) {
    inquiry.examine_values([&](std::size_t output, std::int64_t strip) {
      return strips_[output][static_cast<std::size_t>(strip)].is_suspect;
    });
  }
  inquiry.report(findings);
}

}  // namespace benchjit::driver
