#include "driver/explore/drafter.hpp"

#include <algorithm>
#include <cmath>

#include "driver/model/repro.hpp"

namespace benchjit::driver {
namespace {

// Costs are measured in bytes checked. Even the smallest problem takes as long as checking this many.
constexpr double least_cost = 200e3;

// The guess for a size that hasn't been tried: a few passes over two f32 tensors.
constexpr double usual_cost_of_an_element = 64;

int doublings_in(std::int64_t elements) { return std::ilogb(static_cast<double>(elements)); }

// Two f32 tensors of this size are far larger than any core's share of the last cache.
constexpr double most_elements = 1 << 24;

// Padding and gaps can make a tensor far larger than was meant.
bool is_bloated(const Job& job, std::int64_t elements) {
  constexpr std::int64_t always_fine = 256 << 10;
  constexpr std::int64_t never_fine = 400 << 20;
  return job.problem->work() > static_cast<std::uint64_t>(std::min(always_fine + 64 * elements, never_fine));
}

}  // namespace

Drafter::Drafter(const Subjects& subjects, std::uint64_t seed)
    : subjects_(each_of(subjects, [](const auto& subject) { return Experience{subject.get()}; })),
      circumstances_{subjects.front()->audience()},
      chance_(derive_seed(seed, "choices"), 0, circumstances_),
      random_(derive_seed(seed, "genes")) {}

// Later rounds are larger, since each round starts new workers. They are capped, since we learn only between rounds.
std::vector<Attempt> Drafter::next_round() {
  const std::size_t wanted = std::clamp<std::size_t>(drawn_.size() / 4, 64, 1024);
  std::vector<Attempt> round;
  constexpr std::size_t patience = 50'000;
  for (std::size_t tries = 0; round.size() < wanted && tries < patience; ++tries) {
    Experience& experience = pick_subject();
    const std::int64_t elements = draw_elements();
    const Thoroughness thoroughness = chance_.with(0.25) ? Thoroughness::full : Thoroughness::light;
    if (!can_afford(experience, elements, thoroughness)) continue;
    Draft draft = draw_draft(experience);
    draft.thoroughness = thoroughness;
    draft.descriptor = draft.subject->draw_descriptor(draft, random_.next(), elements);
    const std::optional<Job> job = draft.subject->job_of(draft);
    if (!job || is_bloated(*job, elements)) continue;
    if (!drawn_.insert(std::hash<std::string>{}(identity_of(job->problem->describe()))).second) continue;
    ++experience.drafts;
    round.push_back({std::move(draft), *job, elements});
  }
  // Sorting puts the small jobs together, so that they run in parallel. Timed jobs aren't sorted: they take as long at
  // any size, and the end of the budget would always cut off the large ones.
  if (!circumstances_.audience.wants_model_sizes) sort_by_size(round);
  return round;
}

// A driver whose problems have all been declined is picked less and less often. It is never dropped, since the backend
// may accept one problem in thousands.
Drafter::Experience& Drafter::pick_subject() {
  constexpr double fading_drafts = 1000;
  return chance_.pick_by_weight(subjects_, [](const Experience& each) {
    return each.coverage.problems() != 0 ? 1 : fading_drafts / (fading_drafts + static_cast<double>(each.drafts));
  });
}

// A draft is either wholly new, or an accepted one with a few options drawn again. The more the backend declines, the
// more often it is the second.
Draft Drafter::draw_draft(Experience& experience) {
  const auto taken = static_cast<double>(experience.coverage.problems());
  const bool has_parent = taken > 0 && !chance_.with(std::max(0.2, taken / static_cast<double>(experience.drafts)));
  Draft draft = has_parent ? experience.coverage.any_draft(chance_) : Draft{experience.subject};
  draft.options.resize(experience.subject->option_count());
  const double change = has_parent ? chance_.pick({0.1, 0.25, 0.4}) : 1;
  const double oddness = circumstances_.audience.wants_model_sizes ? chance_.pick({0.0, 0.0, 0.0, 0.1})
                                                                   : chance_.pick({0.0, 0.0, 0.15, 0.4});
  if (chance_.with(change)) draft.theme = random_.next();
  if (chance_.with(2 * change)) draft.form = {random_.next(), oddness};
  for (Gene& gene : draft.options) {
    if (chance_.with(change)) gene = {random_.next(), oddness};
  }
  return draft;
}

// A problem may cost at most an eighth of what has been spent so far, so that one large problem doesn't use up a slow
// kernel's budget.
std::int64_t Drafter::draw_elements() {
  const auto between = [&](double least, double most) {
    return std::llround(least * std::pow(most / least, chance_.fraction()));
  };
  if (circumstances_.audience.wants_model_sizes) return between(500, 3e6);
  return between(1, std::clamp(spent_ / 8 / usual_cost_of_an_element, 4096.0, most_elements));
}

// Accepts a problem with a chance that falls as its cost rises. So each doubling of the size, in each driver, gets an
// equal share of the time.
bool Drafter::can_afford(Experience& experience, std::int64_t elements, Thoroughness thoroughness) {
  const Costs& known = experience.costs[{doublings_in(elements), thoroughness}];
  const double guess = least_cost + usual_cost_of_an_element * static_cast<double>(elements);
  return circumstances_.audience.wants_model_sizes ||
         chance_.with(least_cost * (known.problems + 1) / (known.total + guess));
}

void Drafter::learn(const Attempt& attempt) {
  Experience& experience = *std::ranges::find(subjects_, attempt.draft.subject, &Experience::subject);
  experience.coverage.add(attempt);
  const double calls = std::ranges::max_element(attempt.results, {}, &Result::checked_calls)->checked_calls;
  const double cost = least_cost + calls * static_cast<double>(attempt.job.problem->work());
  Costs& known = experience.costs[{doublings_in(attempt.elements), attempt.draft.thoroughness}];
  known = {known.total + cost, known.problems + 1};
  spent_ += cost;
}

std::vector<std::string> Drafter::coverage_lines() const {
  std::vector<std::string> lines;
  for (const Experience& each : subjects_) std::ranges::move(each.coverage.lines(), std::back_inserter(lines));
  return lines;
}

}  // namespace benchjit::driver
