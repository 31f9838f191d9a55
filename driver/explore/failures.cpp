#include "driver/explore/failures.hpp"

#include <algorithm>
#include <set>

#include "driver/explore/simpler.hpp"
#include "driver/model/repro.hpp"

namespace benchjit::driver {
namespace {

std::optional<ViolationKind> violation_of(const Result& result) {
  return result.violations.empty() ? std::nullopt : std::optional(result.violations.front().kind);
}

// Whether `result` fails in the same way as `known`. A gross error, which has no hint, mustn't be shrunk into a
// rounding error or hidden by one.
bool is_as_bad(const Result& result, const Result& known) {
  return result.status == Status::failed && result.backend == known.backend &&
         violation_of(result) == violation_of(known) && (result.passes_with.empty() || !known.passes_with.empty());
}

// The index of --alg, if the failure is of wrong values. Those belong to one algorithm, so shrinking keeps it.
std::optional<std::size_t> function_option(const Attempt& failed) {
  const Subject& subject = *failed.draft.subject;
  for (std::size_t place = 0; place < subject.option_count() && !violation_of(failed.results.front()); ++place) {
    if (subject.option(place).name == "alg") return place;
  }
  return std::nullopt;
}

std::string function_of(const Attempt& failed) {
  if (!function_option(failed)) return "";
  const Description problem = failed.job.problem->describe();
  return std::ranges::find(problem.options, "alg", &OptionValue::option)->value;
}

// Whether `other` is probably the same bug: it fails alike, and has every option that the shrunk problem still needs.
bool is_explained_by(const Attempt& shrunk, const Attempt& other) {
  const Subject& subject = *shrunk.draft.subject;
  const std::vector<OptionValue> others = other.job.problem->describe().options;
  const auto is_shared = [&](const OptionValue& needed) {
    const auto found = std::ranges::find(others, needed.option, &OptionValue::option);
    for (std::size_t place = 0; place < subject.option_count(); ++place) {
      // An option with no list of choices, such as post-ops, is seldom the same twice, so any value counts.
      if (subject.option(place).name == needed.option && subject.option(place).choices.empty())
        return needed.is_default || found != others.end();
    }
    return needed.is_default || (found != others.end() && found->value == needed.value);
  };
  return is_as_bad(shrunk.results.front(), other.results.front()) &&
         std::ranges::all_of(shrunk.job.problem->describe().options, is_shared);
}

class Shrinker {
 public:
  Shrinker(Attempt failed, Attempts& attempts) : best_(std::move(failed)), attempts_(attempts) {}

  Attempt run() && {
    if (violation_of(best_.results.front()) == ViolationKind::hang) best_.draft.thoroughness = Thoroughness::impatient;
    tried_.insert(identity_of(best_.job.problem->describe()));
    const std::optional<std::size_t> kept = function_option(best_);
    while (!attempts_.is_time_up() &&
           (improve(with_plainer_options(best_, kept)) || improve(with_smaller_shapes(best_)))) {
    }
    if (best_.draft.thoroughness == Thoroughness::light) check_in_full();
    return std::move(best_);
  }

 private:
  // Runs the smallest failure again with the whole check, so that its hint is tested as in an ordinary run.
  void check_in_full() {
    Draft draft = best_.draft;
    draft.thoroughness = Thoroughness::full;
    tried_.clear();
    if (const std::optional<Job> job = draft.subject->job_of(draft)) improve({{draft, *job}});
  }

  // Runs these simpler problems, and keeps the first that fails in the same way as the simplest failure so far.
  bool improve(std::vector<Attempt> planned) {
    const auto identity = [](const Attempt& attempt) { return identity_of(attempt.job.problem->describe()); };
    const auto fails_alike = [&](const Result& result) { return is_as_bad(result, best_.results.front()); };
    std::erase_if(planned, [&](const Attempt& attempt) { return tried_.contains(identity(attempt)); });
    const auto is_last = [&](const Attempt& attempt) { return std::ranges::any_of(attempt.results, fails_alike); };
    for (Attempt& attempt : attempts_.run(std::move(planned), is_last)) {
      tried_.insert(identity(attempt));
      const auto failure = std::ranges::find_if(attempt.results, fails_alike);
      if (failure == attempt.results.end()) continue;
      best_ = {std::move(attempt.draft), attempt.job, 0, {*failure}};
      return true;
    }
    return false;
  }

  Attempt best_;
  Attempts& attempts_;
  std::set<std::string> tried_;
};

}  // namespace

Failures::Kind Failures::kind_of(const Attempt& failed) {
  const Result& result = failed.results.front();
  return {failed.draft.subject->name(), result.backend, violation_of(result), function_of(failed)};
}

void Failures::add(const Attempt& attempt) {
  constexpr std::size_t enough_examples = 256;
  if (has_failure(attempt.results)) ++problems_;
  for (const Result& result : attempt.results) {
    if (result.status != Status::failed) continue;
    Attempt example{attempt.draft, attempt.job, 0, {result}};
    std::vector<Attempt>& alike = examples_[kind_of(example)];
    alike.push_back(std::move(example));
    if (alike.size() < 2 * enough_examples) continue;
    sort_by_size(alike);
    alike.erase(alike.begin() + enough_examples, alike.end());
  }
}

std::vector<Attempt> Failures::shrunk(Attempts& attempts) && {
  std::vector<Attempt> distinct;
  std::set<std::string> repros;
  // Shrinks one failure of each kind before a second of any. Beyond a few, the failures of one kind are most likely the
  // same bug in other types.
  constexpr int most_turns = 4;
  for (int turn = 0; turn < most_turns && (turn == 0 || !attempts.is_time_up()); ++turn) {
    for (auto& kind : examples_) {
      std::vector<Attempt>& alike = kind.second;
      sort_by_size(alike);
      Attempt small = Shrinker(std::move(alike.front()), attempts).run();
      alike.erase(alike.begin());
      const auto is_explained = [&](const Attempt& other) { return is_explained_by(small, other); };
      std::erase_if(alike, is_explained);
      if (!repros.insert(small.results.front().repro).second) continue;
      // Drop earlier failures that this one explains: one that depends on its data may have stopped shrinking too soon.
      // This one may be up to four times as large, since its type may be wider.
      std::erase_if(distinct, [&](const Attempt& other) {
        return kind_of(other) == kind.first && is_explained(other) &&
               small.job.problem->work() <= sizeof(float) * other.job.problem->work();
      });
      distinct.push_back(std::move(small));
    }
    std::erase_if(examples_, [](const auto& kind) { return kind.second.empty(); });
  }
  return distinct;
}

}  // namespace benchjit::driver
