#include "driver/drivers/tensor/inquiry.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

#include "driver/drivers/tensor/excuser.hpp"
#include "driver/drivers/tensor/team.hpp"
#include "driver/drivers/tensor/verifier.hpp"
#include "driver/harness/reference_types.hpp"

namespace benchjit::driver {
namespace {

using reference::Allowed;
using reference::Number;
using reference::ZeroSigns;

ZeroSigns zero_signs_of(const Pass& pass) {
  return pass.rule == Rule::loose || pass.allowances.signed_zero ? ZeroSigns::equal : ZeroSigns::differ;
}

Allowed allowed_in(const Pass& pass, const reference::Oracle& oracle, std::size_t output,
                   const reference::Element& at) {
  Allowed allowed = oracle.allowed(output, at, rule_of(pass));
  if (pass.allowances.signed_zero) allowed.zero_signs = ZeroSigns::equal;
  return allowed;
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
    const Allowed allowed = allowed_in(pass, oracle, output, {walk, i});
    const Number got = Number::load(sure.type, results, i);
    if (!allowed.accepts(got) && !visit(i, got, allowed)) return;
  }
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
  for (std::size_t each = 0; each < parameters.size(); ++each) {
    const TensorDesc& input = parameters[each].desc;
    if (parameters[each].role == Role::output || parameters[each].is_contracted ||
        !is_broadcast_to(input.dims, tensor.layout.dims()))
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
      for (std::size_t i = 0; i < walk.size(); ++i) {
        const Number value = Number::load(tensor.type, got, i);
        const bool is_zero = value.value() == 0;
        if (value.bits == Number::load(tensor.type, zeroed.data(), i).bits || (is_zero && takes_either_zero)) continue;
        findings.mismatches.deviations.add({.excuses = {.signed_zero = is_zero}});
        findings.add_mismatch([&] {
          Mismatch mismatch =
              mismatch_at(tensor, tensor.layout.index_of(static_cast<std::int64_t>(start + i)), {tensor.type, 0});
          mismatch.inputs.emplace_back("element", std::string("padding"));
          return mismatch;
        });
      }
      collect(tensor.index, start, std::move(findings));
    });
  }
}

// The definition is too slow for all of a large output.
void Inquiry::survey_right_values(std::size_t output, reference::Walk& walk, Survey& survey) const {
  constexpr std::int64_t samples = 1 << 16;
  const auto step = static_cast<std::size_t>(std::min<std::int64_t>(walk.layout().elements() / samples, 256) | 1);
  reference::StripBytes room;
  const reference::Operand& tensor = *oracle_.outputs()[output].tensor;
  const void* results = walk.stored(tensor, room);
  walk.strips().for_each_element([&](std::size_t i) {
    if (i % step != 0) return;
    const Allowed allowed = allowed_in(pass_, oracle_, output, {walk, i});
    const Number got = Number::load(tensor.type, results, i);
    if (allowed.accepts(got) && !allowed.is_anything()) survey.add(walk, i, measure(got, allowed), false, false);
  });
}

void Inquiry::examine_values(reference::Conventions conventions, Survey* survey,
                             const std::function<bool(std::size_t output, std::int64_t strip)>& is_suspect) {
  Excuser excuser(operation_, oracle_, pass_, buffers_, conventions);
  const reference::Inputs inputs{.addresses = buffers_.tensors.data(), .conventions = conventions};
  oracle_.revisit(inputs, team_of(default_threads()), [&](std::size_t output, reference::Walk& walk) {
    if (survey != nullptr) survey_right_values(output, walk, *survey);
    if (!conventions.onnx && !is_suspect(output, walk.strip())) return;
    const reference::Operand& tensor = *oracle_.outputs()[output].tensor;
    Findings findings;
    const auto examine_rejected = [&](std::size_t i, Number got, const Allowed& allowed) {
      Deviation deviation = measure(got, allowed);
      if (deviation.is_allowed_by(pass_.allowances)) {
        if (survey != nullptr) survey->add(walk, i, deviation, false, false);
        return true;
      }
      const bool is_outside = excuser.is_outside(output, walk, i);
      if (!is_outside) excuser.add_excuses(output, walk, i, got, allowed, deviation);
      if (is_outside || deviation.is_allowed_by(pass_.allowances)) {
        if (survey != nullptr) survey->add_excused(walk, i);
        return true;
      }
      if (survey != nullptr) survey->add(walk, i, deviation, true, got.is_nan());
      findings.mismatches.deviations.add(deviation);
      if (on_wrong_) on_wrong_(walk.strips().start() + i);
      findings.add_mismatch([&] { return describe(output, walk, i, allowed); });
      return true;
    };
    std::array<reference::StripBytes, 2> rooms;
    if (conventions.onnx) {
      const void* results = walk.stored(tensor, rooms[0]);
      walk.strips().for_each_element([&](std::size_t i) {
        const Allowed allowed = allowed_in(pass_, oracle_, output, {walk, i});
        const Number got = Number::load(tensor.type, results, i);
        if (!allowed.accepts(got)) examine_rejected(i, got, allowed);
      });
    } else {
      reference::Sure sure{tensor.type, rooms[0].data(), rooms[1].data()};
      oracle_.screen(output, walk, rule_of(pass_), sure);
      for_each_rejected(oracle_, output, walk, sure, pass_, examine_rejected);
    }
    collect(tensor.index, walk.strips().start(), std::move(findings));
  });
}

void Inquiry::collect(std::size_t place, std::size_t offset, Findings findings) {
  if (findings.clean()) return;
  const std::scoped_lock lock(mutex_);
  count_ += findings.mismatches.count;
  deviations_.add(findings.mismatches.deviations);
  earliest_.emplace(std::pair(place, offset), std::move(findings));
  if (earliest_.size() > Findings::max_shown) earliest_.erase(std::prev(earliest_.end()));
}

void Inquiry::report(Findings& findings) const {
  Findings all;
  for (const auto& [place, part] : earliest_) all.append(part);
  all.mismatches.count = count_;
  all.mismatches.deviations = deviations_;
  for (const reference::Oracle::Output& output : oracle_.outputs()) {
    all.mismatches.compared += static_cast<std::uint64_t>(output.tensor->layout.size());
  }
  findings.append(all);
}

}  // namespace benchjit::driver
