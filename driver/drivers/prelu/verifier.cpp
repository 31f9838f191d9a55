#include "driver/drivers/prelu/verifier.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "driver/base/parallel.hpp"
#include "driver/base/round_up.hpp"
#include "driver/drivers/prelu/data.hpp"
#include "driver/drivers/prelu/tolerance.hpp"

namespace benchjit::driver {
namespace {

using reference::Number;
using reference::Strips;
using reference::StripValues;
using reference::ZeroSigns;

// Gathers mismatches from many threads, and shows those nearest the start of their tensor, whatever the timing.
class MismatchCollector {
 public:
  void add(PreluTensors::Slot tensor, std::size_t offset, Findings findings) {
    if (findings.clean()) return;
    const std::scoped_lock lock(mutex_);
    count_ += findings.mismatches.count;
    earliest_.emplace(std::pair(tensor, offset), std::move(findings));
    if (earliest_.size() > Findings::max_shown) earliest_.erase(std::prev(earliest_.end()));
  }

  void report(Findings& findings) const {
    const std::uint64_t before = findings.mismatches.count;
    for (const auto& [place, part] : earliest_) findings.append(part);
    findings.mismatches.count = before + count_;
  }

 private:
  std::mutex mutex_;
  std::uint64_t count_ = 0;
  std::map<std::pair<PreluTensors::Slot, std::size_t>, Findings> earliest_;
};

// Calls `visit(position, partner)` for each element of the strip that isn't padding.
template <class Visit>
void for_each_element(const Strips& strips, const Visit& visit) {
  for (std::size_t period = 0; period < strips.size(); period += strips.period()) {
    strips.for_each_run([&](reference::Run run) {
      for (std::size_t i = 0; i < run.length; ++i, run.partner += run.stride) {
        visit(period + run.start + i, static_cast<std::size_t>(run.partner));
      }
    });
  }
}

// Expected values that one kernel's comparison leaves for the next, in the source's order. Null if there is no room.
struct Memo {
  std::byte* output = nullptr;
  std::byte* terms = nullptr;
  bool filled = false;
};

std::size_t output_memo_bytes(const PreluTensors& tensors) {
  return round_up_to(tensors.bytes_of(PreluTensors::output), 64);
}

// A strip whose values are all the expected ones passes at the speed of a vector loop. Any other is looked at closely.
class Comparison {
 public:
  Comparison(const PreluTensors& tensors, const Pass& pass, const Buffers& buffers, const Memo& memo)
      : tensors_(tensors),
        truth_(tensors.truth),
        buffers_(buffers),
        memo_(memo),
        inputs_(tensors.inputs(buffers)),
        rule_{truth_.src_type, pass.strictness, sums_are_exact(tensors, pass),
              truth_.src.elements() / std::max<std::int64_t>(truth_.weights.elements(), 1)} {}

  void compare_output(reference::Prelu& reference) {
    const Strips& strips = reference.strips();
    const std::size_t first_byte = strips.start() * reference::bytes_of(truth_.src_type);
    const auto matches = [&](const void* values) {
      return reference::same_values(truth_.src_type, values, buffers_.at(PreluTensors::output) + first_byte,
                                    strips.size(),
                                    rule_.strictness == Strictness::loose ? ZeroSigns::equal : ZeroSigns::differ);
    };
    StripValues own;
    void* expected = memo_.output != nullptr ? memo_.output + first_byte : own.data();
    if (!memo_.filled) reference.apply(inputs_, expected);
    if (matches(expected)) return;
    StripValues flushed;
    reference.apply(inputs_, flushed.data(), reference::TinyProducts::flushed);
    if (matches(flushed.data())) return;

    Findings findings;
    for_each_element(strips, [&](std::size_t position, std::size_t slope) {
      const std::size_t offset = strips.start() + position;
      const Number value = load(PreluTensors::output, offset);
      const Number right = Number::load(truth_.src_type, expected, position);
      if (value.bits == Number::load(truth_.src_type, flushed.data(), position).bits) return;
      if (accepts_element(right, value, rule_.strictness)) return;
      findings.add_mismatch([&] { return element_mismatch(offset, slope, right); });
    });
    compare_padding(strips, PreluTensors::output, findings);
    mismatches_.add(PreluTensors::output, strips.start(), std::move(findings));
  }

  // Where each slope has one term, gradients are compared strip by strip, with no sums to keep.
  void compare_terms(reference::Prelu& reference) {
    const Strips& strips = reference.strips();
    const reference::Type type = truth_.weights_type;
    StripValues own;
    void* expected = memo_.terms != nullptr ? memo_.terms + strips.start() * reference::bytes_of(type) : own.data();
    if (!memo_.filled) reference::round_all(reference.terms(inputs_).values.data(), strips.size(), type, expected);
    StripValues got;
    strips.gather(buffers_.at(PreluTensors::diff_weights), got.data(), reference::bytes_of(type));
    if (reference::same_values(type, expected, got.data(), strips.size(), ZeroSigns::equal)) return;

    const reference::Prelu::Terms terms = reference.terms(inputs_);
    Findings findings;
    for_each_element(strips, [&](std::size_t position, std::size_t slope) {
      if (Number::load(type, expected, position).bits == Number::load(type, got.data(), position).bits) return;
      reference::Sum sum;
      sum.add(terms.values[position], terms.magnitudes[position]);
      compare_gradient(slope, sum, findings);
    });
    mismatches_.add(PreluTensors::diff_weights, strips.start(), std::move(findings));
  }

  // Its padding, and its values if there are `sums`.
  void compare_diff_weights(std::span<const reference::Sum> sums) {
    if (sums.empty() && truth_.weights.size() == truth_.weights.elements()) return;
    for_each_strip_of(truth_.weights, truth_.weights, [&](const Strips& strips) {
      Findings findings;
      if (!sums.empty()) {
        for_each_element(strips,
                         [&](std::size_t, std::size_t slope) { compare_gradient(slope, sums[slope], findings); });
      }
      compare_padding(strips, PreluTensors::diff_weights, findings);
      mismatches_.add(PreluTensors::diff_weights, strips.start(), std::move(findings));
    });
  }

  void report(Findings& findings) const {
    mismatches_.report(findings);
    findings.mismatches.compared +=
        static_cast<std::uint64_t>(truth_.src.size() + (tensors_.backward() ? truth_.weights.size() : 0));
  }

 private:
  Number load(PreluTensors::Slot slot, std::size_t offset) const {
    return Number::load(tensors_.type_of(slot), buffers_.at(slot), offset);
  }

  std::pair<std::string, Value> input_at(PreluTensors::Slot slot, std::size_t offset) const {
    return {std::string(tensors_.name_of(slot)), to_value(load(slot, offset))};
  }

  Mismatch mismatch_at(PreluTensors::Slot slot, std::size_t offset, const Number& expected) const {
    return {std::string(tensors_.name_of(slot)),
            tensors_.layout_of(slot).index_of(static_cast<std::int64_t>(offset)),
            {},
            to_value(expected),
            to_value(load(slot, offset))};
  }

  Mismatch element_mismatch(std::size_t offset, std::size_t slope, const Number& expected) const {
    Mismatch mismatch = mismatch_at(PreluTensors::output, offset, expected);
    mismatch.inputs = {input_at(PreluTensors::src, offset), input_at(PreluTensors::weights, slope)};
    if (tensors_.backward()) mismatch.inputs.push_back(input_at(PreluTensors::diff_dst, offset));
    return mismatch;
  }

  void compare_gradient(std::size_t slope, const reference::Sum& sum, Findings& findings) const {
    if (accepts_gradient(sum, load(PreluTensors::diff_weights, slope), rule_)) return;
    findings.add_mismatch([&] {
      Mismatch mismatch =
          mismatch_at(PreluTensors::diff_weights, slope, Number::rounded(truth_.weights_type, sum.value()));
      if (rule_.terms == 1) {
        const auto offset = static_cast<std::size_t>(truth_.src.offset_of(mismatch.index));
        mismatch.inputs = {input_at(PreluTensors::src, offset), input_at(PreluTensors::diff_dst, offset)};
      } else {
        mismatch.inputs = {{"terms", rule_.terms}, {"sum", sum.value()}, {"sum_of_magnitudes", sum.magnitude()}};
      }
      return mismatch;
    });
  }

  void compare_padding(const Strips& strips, PreluTensors::Slot slot, Findings& findings) const {
    strips.for_each_padding([&](std::size_t position, std::size_t length) {
      for (std::size_t offset = strips.start() + position; length > 0; ++offset, --length) {
        if (accepts_padding(load(slot, offset), rule_.strictness)) continue;
        findings.add_mismatch([&] {
          Mismatch mismatch = mismatch_at(slot, offset, {tensors_.type_of(slot), 0});
          mismatch.inputs = {{"element", std::string("padding")}};
          return mismatch;
        });
      }
    });
  }

  const PreluTensors& tensors_;
  const reference::PreluProblem& truth_;
  const Buffers& buffers_;
  Memo memo_;
  reference::PreluInputs inputs_;
  GradientRule rule_;
  MismatchCollector mismatches_;
};

}  // namespace

PreluVerifier::PreluVerifier(const PreluTensors& tensors) : tensors_(tensors), sweep_(tensors, default_threads()) {}

std::size_t PreluVerifier::working_bytes() const { return tensors_.has_sums() ? sweep_.sums_bytes() : 0; }

std::size_t PreluVerifier::memo_bytes() const {
  const auto terms =
      static_cast<std::size_t>(tensors_.backward() && !tensors_.has_sums() ? tensors_.truth.src.size() : 0);
  return output_memo_bytes(tensors_) + terms * reference::bytes_of(tensors_.truth.weights_type);
}

void PreluVerifier::verify(const Pass& pass, const Buffers& buffers, Findings& findings) {
  Memo memo;
  if (!pass.memo.empty()) memo = {pass.memo.data(), pass.memo.data() + output_memo_bytes(tensors_), has_verified_};
  Comparison comparison(tensors_, pass, buffers, memo);
  const auto compare_strip = [&](reference::Prelu& at_strip) {
    comparison.compare_output(at_strip);
    if (tensors_.backward() && !tensors_.has_sums()) comparison.compare_terms(at_strip);
  };
  if (tensors_.has_sums() && !has_verified_) {
    sums_ = sweep_.sum_terms(tensors_.inputs(buffers), compare_strip);
  } else {
    sweep_.for_each_strip(compare_strip);
  }
  if (tensors_.backward()) comparison.compare_diff_weights(sums_);
  has_verified_ = true;
  comparison.report(findings);
}

}  // namespace benchjit::driver
