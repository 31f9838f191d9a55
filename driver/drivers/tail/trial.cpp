#include "driver/drivers/tail/trial.hpp"

#include <algorithm>
#include <cstring>

#include "driver/base/random.hpp"
#include "driver/drivers/tail/kernel.hpp"
#include "driver/harness/reference_types.hpp"
#include "driver/harness/value_pools.hpp"
#include "reference/reductions.hpp"

namespace benchjit::driver {
namespace {

using reference::Number;

constexpr std::size_t tail_src = 0;
constexpr std::size_t tail_dst = 1;

std::size_t count_of(const TailSpec& spec) { return static_cast<std::size_t>(spec.count); }
std::size_t array_bytes(const TailSpec& spec) { return count_of(spec) * static_cast<std::size_t>(bytes_of(spec.type)); }

reference::Reduction reduction_of(const TailSpec& spec, const Buffers& buffers) {
  const auto reduce = spec.operation == TailOperation::sum ? reference::sum_of : reference::maximum_of;
  return reduce(to_reference(spec.type), buffers.at(tail_src), count_of(spec), to_reference(spec.result_type()));
}

// Whole numbers that are never zero, so that every one shows in a sum, which is exact in any order.
void fill_small(const TailSpec& spec, bool all_negative, Random& random, void* elements) {
  const bool can_be_negative = info(spec.type).kind != NumberKind::unsigned_integer;
  std::array<Number, 8> choices{};
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const auto size = static_cast<double>(index % 4 + 1);
    choices[index] =
        Number::rounded(to_reference(spec.type), can_be_negative && (all_negative || index < 4) ? -size : size);
  }
  for (std::size_t index = 0; index < count_of(spec); ++index) {
    choices[random.below(choices.size())].store(elements, index);
  }
}

// What a maximum makes of NaN depends on the order.
void remove_nans(const TailSpec& spec, void* elements) {
  const reference::Type type = to_reference(spec.type);
  for (std::size_t index = 0; index < count_of(spec); ++index) {
    if (Number::load(type, elements, index).is_nan()) Number::rounded(type, 1).store(elements, index);
  }
}

void verify_copy(const TailSpec& spec, const Buffers& buffers, Findings& findings) {
  findings.mismatches.compared += count_of(spec);
  if (std::memcmp(buffers.at(tail_src), buffers.at(tail_dst), array_bytes(spec)) == 0) return;
  for (std::size_t index = 0; index < count_of(spec); ++index) {
    const Number expected = Number::load(to_reference(spec.type), buffers.at(tail_src), index);
    const Number got = Number::load(expected.type, buffers.at(tail_dst), index);
    if (got.bits == expected.bits) continue;
    findings.add_mismatch([&] {
      return Mismatch{
          "dst", {static_cast<std::int64_t>(index)}, {{"src", to_value(expected)}}, to_value(expected), to_value(got)};
    });
  }
}

}  // namespace

std::vector<Tensor> TailTrial::tensors() const {
  const auto element_bytes = static_cast<std::size_t>(bytes_of(spec_.type));
  const auto result_bytes = static_cast<std::size_t>(bytes_of(spec_.result_type()));
  return {{"src", 1, Role::input, array_bytes(spec_), element_bytes},
          {"dst", 17, Role::output, spec_.copies() ? array_bytes(spec_) : result_bytes, result_bytes}};
}

std::unique_ptr<Kernel> TailTrial::generate(Isa isa) const { return generate_tail(isa, spec_); }

void TailTrial::model(Isa /*isa*/, const Buffers& buffers) const {
  if (!spec_.copies()) return reduction_of(spec_, buffers).value.store(buffers.at(tail_dst), 0);
  std::copy_n(buffers.at(tail_src), array_bytes(spec_), buffers.at(tail_dst));
}

// A dead lane of zero beats negative numbers.
Data TailTrial::data_of(int pass) const {
  constexpr std::array for_a_maximum{Data::negative, Data::peaks, Data::special_values, Data::peaks};
  if (spec_.operation == TailOperation::max) return for_a_maximum[static_cast<std::size_t>(pass)];
  return spec_.copies() || !is_floating(spec_.result_type()) ? Data::special_values : Data::small_numbers;
}

void TailTrial::fill(const Pass& pass, const Buffers& buffers) {
  std::byte* src = buffers.at(tail_src);
  if (pass.data == Data::special_values) {
    values_.fill({src, array_bytes(spec_)}, spec_.type, Spread::wild, pass.seed);
    if (spec_.operation == TailOperation::max) remove_nans(spec_, src);
    return;
  }
  Random random(pass.seed);
  fill_small(spec_, pass.data == Data::negative, random, src);
  if (pass.data == Data::peaks && spec_.count > 0) {
    // The first peak is in the last place, and the next anywhere.
    const std::size_t winner = pass.index == 1 ? count_of(spec_) - 1 : random.below(count_of(spec_));
    Number::rounded(to_reference(spec_.type), 100).store(src, winner);
  }
}

void TailTrial::verify(const Pass& /*pass*/, const Target& /*target*/, const Buffers& buffers, Findings& findings) {
  if (spec_.copies()) return verify_copy(spec_, buffers, findings);
  const reference::Reduction expected = reduction_of(spec_, buffers);
  const Number got = Number::load(expected.value.type, buffers.at(tail_dst), 0);
  ++findings.mismatches.compared;
  if (expected.accepts(got)) return;
  findings.add_mismatch([&] {
    return Mismatch{"dst", {0}, {{"count", std::int64_t{spec_.count}}}, to_value(expected.value), to_value(got)};
  });
}

}  // namespace benchjit::driver
