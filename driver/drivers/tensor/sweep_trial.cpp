#include "driver/drivers/tensor/sweep_trial.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "driver/drivers/tensor/trial.hpp"
#include "driver/drivers/tensor/verifier.hpp"
#include "driver/harness/reference_types.hpp"
#include "reference/core/errors.hpp"

namespace benchjit::driver {
namespace {

// A loose check is of ordinary data, which a sweep's isn't.
Pass with_loose_allowances(Pass pass) {
  if (pass.rule == Rule::loose)
    pass.allowances = pass.allowances | Allowances{.signed_zero = true, .subnormals = true, .nonfinite = true};
  return pass;
}

class SweepTrial final : public Trial {
 public:
  SweepTrial(std::unique_ptr<const TensorOperation> operation, reference::Curve curve, SweptInputs inputs,
             TrialContext& context)
      : operation_(*operation),
        usual_(start_tensor_trial(std::move(operation), context)),
        verifier_(operation_),
        curve_(std::move(curve)),
        type_(to_reference(operation_.parameters()[0].desc.type)),
        inputs_(std::move(inputs)) {}

  std::vector<Tensor> tensors() const override { return usual_->tensors(); }
  std::unique_ptr<Kernel> create(const Target& target) override { return usual_->create(target); }
  int passes() const override { return static_cast<int>((inputs_.size() - 1) / chunk_ + 1); }
  std::size_t memo_bytes() const override { return verifier_.memo_bytes(); }

  void fill(const Pass& pass, const Buffers& buffers) override {
    inputs_.write(first_of(pass), chunk_, buffers.at(0));
    if (operation_.is_backward()) {
      const std::vector<double> ones(chunk_, 1);
      reference::round_all(ones.data(), chunk_, type_, buffers.at(operation_.place_of(Arg::diff_dst)));
    }
    verifier_.inputs_changed();
    if (std::exchange(pass_of_truth_, pass.index) == pass.index) return;
    reference::widen_all(type_, buffers.at(0), chunk_, truth_.data());
    curve_.values(truth_.data(), truth_.data(), chunk_);
  }

  // Wrong values are recorded here and not in `findings`, where they would stop the kernel from sweeping further.
  void verify(const Pass& pass, const Target& target, const Buffers& buffers, Findings& /*findings*/) override {
    const std::byte* results = buffers.at(operation_.place_of(operation_.is_backward() ? Arg::diff_src : Arg::dst));
    Record& record = records_[&target];
    record.bound_ulp = std::max<double>(stated_ulps(), pass.allowances.ulp);
    if (!verdict_.holds_for(pass, results)) verdict_ = judge(pass, buffers, results);
    record.findings.append(verdict_.findings);
    for (const ExponentErrors& part : verdict_.by_exponent) {
      record.by_exponent[{!part.negative, part.exponent}].add(part.errors);
    }
  }

  Swept swept(const Target& target) override {
    Record& record = records_[&target];
    Accuracy accuracy{record.bound_ulp, {}};
    for (const auto& [key, errors] : record.by_exponent)
      accuracy.by_exponent.push_back({!key.first, key.second, errors});
    record.findings.mismatches.count = accuracy.total().wrong;
    record.findings.mismatches.compared = accuracy.total().inputs;
    return {std::move(accuracy), std::move(record.findings)};
  }

 private:
  struct Record {
    double bound_ulp = 0;
    std::map<std::pair<bool, int>, ErrorSummary> by_exponent;  // By whether the input is positive, and its exponent.
    Findings findings;
  };

  // What one chunk of results came to. For most chunks the next kernel's are the same.
  struct Verdict {
    Pass pass{.index = -1};
    std::vector<std::byte> results{};
    std::vector<ExponentErrors> by_exponent{};
    Findings findings{};

    bool holds_for(const Pass& other, const std::byte* other_results) const {
      return other.index == pass.index && other.rule == pass.rule && other.allowances == pass.allowances &&
             std::memcmp(results.data(), other_results, results.size()) == 0;
    }
  };

  Verdict judge(const Pass& pass, const Buffers& buffers, const std::byte* results) {
    Verdict verdict{pass, {results, results + chunk_ * bytes_of(type_)}};
    const std::vector<char> is_wrong = find_wrong(pass, buffers, results, verdict.findings);
    const std::uint64_t first = first_of(pass);
    const std::uint64_t last = std::min(first + chunk_, inputs_.size());
    for (std::uint64_t from = first, to = 0; from < last; from = to) {
      to = inputs_.end_of_exponent(from, last);
      const std::size_t offset = from - first;
      const reference::WorstError worst =
          worst_error(type_, results + offset * bytes_of(type_), &truth_[offset], to - from);
      const auto wrong = is_wrong.empty() ? 0 : std::count(&is_wrong[offset], is_wrong.data() + (to - first), 1);
      verdict.by_exponent.push_back(
          {inputs_.is_negative(from),
           inputs_.exponent_at(from),
           {to - from, static_cast<std::uint64_t>(wrong), worst.ulps, inputs_.at(from + worst.index).value()}});
    }
    return verdict;
  }

  std::uint64_t first_of(const Pass& pass) const { return static_cast<std::uint64_t>(pass.index) * chunk_; }

  double stated_ulps() const {
    if (curve_.bound.ulps == 0) return 0.5;
    return bytes_of(type_) < sizeof(float) ? 1 : curve_.bound.ulps;
  }

  // A flag for each element, or none if all are right.
  std::vector<char> find_wrong(const Pass& pass, const Buffers& buffers, const void* results, Findings& findings) {
    // An allowance counts from the true value rounded.
    const double ulps = std::max(curve_.bound.ulps, curve_.bound.ulps > 0 ? pass.allowances.ulp - 0.5 : 0);
    const auto* singles = static_cast<const float*>(results);
    if (type_ == reference::Type::f32 && reference::are_near(singles, truth_.data(), chunk_, ulps)) return {};
    std::vector<char> is_wrong(chunk_);
    verifier_.verify(with_loose_allowances(pass), buffers, findings, [&](std::size_t offset) { is_wrong[offset] = 1; });
    std::vector<Mismatch>& shown = findings.mismatches.first;
    const auto place_of = [&](const Mismatch& each) {
      return first_of(pass) + static_cast<std::uint64_t>(each.index[0]);
    };
    std::erase_if(shown, [&](const Mismatch& each) { return place_of(each) >= inputs_.size(); });
    for (Mismatch& each : shown) each.index[0] = static_cast<std::int64_t>(inputs_.at(place_of(each)).bits);
    return is_wrong;
  }

  const TensorOperation& operation_;
  std::unique_ptr<Trial> usual_;  // Owns the operation.
  TensorVerifier verifier_;
  reference::Curve curve_;
  reference::Type type_;
  SweptInputs inputs_;
  std::size_t chunk_ = inputs_.chunk();
  std::vector<double> truth_ = std::vector<double>(chunk_);
  int pass_of_truth_ = -1;
  Verdict verdict_;
  std::map<const Target*, Record> records_;
};

}  // namespace

std::unique_ptr<Trial> start_sweep_trial(std::unique_ptr<const TensorOperation> operation, reference::Curve curve,
                                         SweptInputs inputs, TrialContext& context) {
  return std::make_unique<SweepTrial>(std::move(operation), std::move(curve), std::move(inputs), context);
}

}  // namespace benchjit::driver
