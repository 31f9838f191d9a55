// --tail: copies or reduces an array whose last vector is partial.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "benchjit/data_type.hpp"
#include "benchjit/emit/convert.hpp"
#include "benchjit/emit/memory.hpp"
#include "benchjit/emit/shuffles.hpp"
#include "driver/base/random.hpp"
#include "driver/base/values.hpp"
#include "driver/drivers/modelled/entries.hpp"
#include "driver/drivers/modelled/modelled_trial.hpp"
#include "driver/harness/reference_types.hpp"
#include "driver/harness/value_pools.hpp"
#include "driver/model/fields.hpp"
#include "reference/reductions.hpp"

namespace benchjit::driver {
namespace {

using reference::Number;

enum class TailOperation : std::uint8_t { copy, sum, max };

constexpr auto tail_operation_names = std::to_array<Choice<TailOperation>>(
    {{"copy", TailOperation::copy}, {"sum", TailOperation::sum}, {"max", TailOperation::max}});

// With at most this many terms, each up to 4, a sum is exact in f32.
constexpr int max_tail_count = 1 << 22;
constexpr int max_counts_in_range = 1 << 16;

Spelt<DataType> read_tail_type(std::string_view text) {
  const DataTypeInfo& row = parse_named("type", text, lane_type_table);
  return {row.type, std::string(row.name)};
}

struct TailSpec {
  static constexpr std::string_view driver = "tail";
  DataType type;
  TailOperation operation;
  std::size_t count;

  static std::vector<Field<TailSpec>> fields() {
    return {field<TailSpec>({"dt", "TYPE", "s8,bf16,f32,f64", "The elements' type.", names_of(lane_type_table)},
                            &TailSpec::type, read_tail_type),
            choice_field<TailSpec>({"op", "OP", "copy,sum,max", "What is done with the elements."},
                                   &TailSpec::operation, tail_operation_names)};
  }

  static std::vector<TailSpec> parse(std::string_view descriptor) {
    const std::vector<std::string_view> ends = split(descriptor, '-');
    if (ends.size() > 2 || ends[0].empty()) refuse_value("the problem", descriptor, "a count or a range: 13 or 0-129");
    const int first = parse_integer("the count", ends.front(), 0, max_tail_count);
    const int last = parse_integer("the end of the range", ends.back(), first,
                                   std::min(max_tail_count, first + max_counts_in_range - 1));
    std::vector<TailSpec> problems;
    for (int each = first; each <= last; ++each) problems.emplace_back().count = static_cast<std::size_t>(each);
    return problems;
  }

  static std::string draw(Chance& chance) { return std::to_string(chance.sizes(1).front() % max_tail_count); }

  std::string descriptor() const { return std::to_string(count); }
  std::unique_ptr<Trial> start(TrialContext& context) const;

  bool copies() const { return operation == TailOperation::copy; }
  // Elements of 1 and 2 bytes are summed and compared as f32.
  DataType result_type() const { return copies() || bytes_of(type) >= 4 ? type : DataType::f32; }

  std::size_t array_bytes() const { return count * static_cast<std::size_t>(bytes_of(type)); }
  std::uint64_t work() const { return (copies() ? 2 : 1) * array_bytes(); }
};

// A loop over the whole vectors, then one partial vector.
class TailGenerator : public emit::Generator {
 public:
  TailGenerator(Isa isa, const TailSpec& spec)
      : Generator(isa),
        spec_(spec),
        count_(static_cast<int>(spec.count)),
        shape_{spec.result_type(), widest(spec.type).bytes} {}

  Code generate() {
    const emit::Gpr arguments = begin_function();
    const emit::Gpr src = gpr();
    const emit::Gpr dst = gpr();
    mov(src, ptr[arguments]);
    mov(dst, ptr[arguments + sizeof(void*)]);
    if (spec_.copies()) {
      for_each_vector([&](const emit::Gpr& offset, int count) {
        emit::store(dst + offset, emit::load(*this, shape_, src + offset, count), count);
      });
    } else {
      emit::store(dst, reduced(spec_.operation == TailOperation::sum ? emit::Binary::add : emit::Binary::max, src), 1);
    }
    return end_function();
  }

  std::string impl() const {
    if (emit::tail_strategy(isa().isa, bytes_of(spec_.type)) == emit::TailStrategy::pieces) return "pieces";
    return emit::uses_mask(isa().isa, spec_.type, tail()) ? "hardware_mask" : "hardware_mask:not_needed";
  }

 private:
  int tail() const { return count_ % shape_.lanes(); }

  template <class Step>
  void for_each_vector(const Step& step) {
    const auto bytes = [&](int count) { return static_cast<std::uint32_t>(count * bytes_of(spec_.type)); };
    const emit::Gpr offset = gpr();
    xor_(offset, offset);
    if (count_ >= shape_.lanes()) {
      const Xbyak::Label top = L();
      step(offset, shape_.lanes());
      add(offset, bytes(shape_.lanes()));
      cmp(offset, bytes(count_ - tail()));
      jb(top);
    }
    if (tail() > 0) step(offset, tail());
  }

  emit::Vec reduced(emit::Binary operation, const emit::Gpr& src) {
    const std::uint64_t neutral = emit::neutral_bits(operation, shape_.type);
    emit::Vec total = emit::load(*this, shape_, src, 0, neutral);
    for_each_vector([&](const emit::Gpr& offset, int count) {
      const emit::Vec values = emit::load_as(*this, shape_, spec_.type, src + offset, count);
      emit::fill_dead_lanes(values, count, neutral);
      emit::compute(operation, total, total, values);
    });
    emit::reduce_lanes(operation, total, total);
    return total;
  }

  TailSpec spec_;
  int count_;
  emit::VecShape shape_;
};

constexpr std::size_t tail_src = 0;
constexpr std::size_t tail_dst = 1;

reference::Reduction reduction_of(const TailSpec& spec, const Buffers& buffers) {
  const auto reduce = spec.operation == TailOperation::sum ? reference::sum_of : reference::maximum_of;
  return reduce(to_reference(spec.type), buffers.at(tail_src), spec.count, to_reference(spec.result_type()));
}

// Fills in small whole numbers, whose sum is exact in any order. None is zero, so a missed element always shows.
void fill_small(const TailSpec& spec, bool all_negative, Random& random, void* elements) {
  const bool can_be_negative = info(spec.type).kind != NumberKind::unsigned_integer;
  std::array<Number, 8> choices{};
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const auto size = static_cast<double>(index % 4 + 1);
    choices[index] =
        Number::rounded(to_reference(spec.type), can_be_negative && (all_negative || index < 4) ? -size : size);
  }
  for (std::size_t index = 0; index < spec.count; ++index) {
    choices[random.below(choices.size())].store(elements, index);
  }
}

// NaN is left out of a maximum's data, because the result would depend on the order.
void remove_nans(const TailSpec& spec, void* elements) {
  const reference::Type type = to_reference(spec.type);
  for (std::size_t index = 0; index < spec.count; ++index) {
    if (Number::load(type, elements, index).is_nan()) Number::rounded(type, 1).store(elements, index);
  }
}

void verify_copy(const TailSpec& spec, const Buffers& buffers, Findings& findings) {
  findings.mismatches.compared += spec.count;
  if (std::memcmp(buffers.at(tail_src), buffers.at(tail_dst), spec.array_bytes()) == 0) return;
  for (std::size_t index = 0; index < spec.count; ++index) {
    const Number expected = Number::load(to_reference(spec.type), buffers.at(tail_src), index);
    const Number got = Number::load(expected.type, buffers.at(tail_dst), index);
    if (got.bits == expected.bits) continue;
    findings.add_mismatch([&] {
      return Mismatch{
          "dst", {static_cast<std::int64_t>(index)}, {{"src", to_value(expected)}}, to_value(expected), to_value(got)};
    });
  }
}

class TailTrial final : public ModelledTrial {
 public:
  TailTrial(const TailSpec& spec, const TrialContext& context) : spec_(spec), values_(context.values) {}

  std::vector<Tensor> tensors() const override {
    const auto element_bytes = static_cast<std::size_t>(bytes_of(spec_.type));
    const auto result_bytes = static_cast<std::size_t>(bytes_of(spec_.result_type()));
    return {{"src", 1, Role::input, spec_.array_bytes(), element_bytes},
            {"dst", 17, Role::output, spec_.copies() ? spec_.array_bytes() : result_bytes, result_bytes}};
  }

  std::unique_ptr<Kernel> generate(Isa isa) const override {
    TailGenerator generator(isa, spec_);
    return std::make_unique<FunctionKernel>(generator.generate(), generator.impl());
  }

  void model(Isa /*isa*/, const Buffers& buffers) const override {
    if (!spec_.copies()) return reduction_of(spec_, buffers).value.store(buffers.at(tail_dst), 0);
    std::copy_n(buffers.at(tail_src), spec_.array_bytes(), buffers.at(tail_dst));
  }

  void fill(const Pass& pass, const Buffers& buffers) override {
    std::byte* src = buffers.at(tail_src);
    if (pass.data == Data::special_values) {
      values_.fill({src, spec_.array_bytes()}, spec_.type, Spread::wild, pass.seed);
      if (spec_.operation == TailOperation::max) remove_nans(spec_, src);
      return;
    }
    Random random(pass.seed);
    fill_small(spec_, pass.data == Data::negative, random, src);
    if (pass.data == Data::peaks && spec_.count > 0) {
      // The first such pass puts the greatest value in the last element, and the second puts it anywhere.
      const std::size_t winner = pass.index == 1 ? spec_.count - 1 : random.below(spec_.count);
      Number::rounded(to_reference(spec_.type), 100).store(src, winner);
    }
  }

  void verify(const Pass& /*pass*/, const Target& /*target*/, const Buffers& buffers, Findings& findings) override {
    if (spec_.copies()) return verify_copy(spec_, buffers, findings);
    const reference::Reduction expected = reduction_of(spec_, buffers);
    const Number got = Number::load(expected.value.type, buffers.at(tail_dst), 0);
    ++findings.mismatches.compared;
    if (expected.accepts(got)) return;
    findings.add_mismatch([&] {
      return Mismatch{
          "dst", {0}, {{"count", static_cast<std::int64_t>(spec_.count)}}, to_value(expected.value), to_value(got)};
    });
  }

  int passes() const override { return 4; }

  // A maximum gets negative data, on which an unused lane that holds zero would wrongly win.
  Data data_of(int pass) const override {
    constexpr std::array for_a_maximum{Data::negative, Data::peaks, Data::special_values, Data::peaks};
    if (spec_.operation == TailOperation::max) return for_a_maximum[static_cast<std::size_t>(pass)];
    return spec_.copies() || !is_floating(spec_.result_type()) ? Data::special_values : Data::small_numbers;
  }

 private:
  TailSpec spec_;
  ValuePools& values_;
};

std::unique_ptr<Trial> TailSpec::start(TrialContext& context) const {
  return std::make_unique<TailTrial>(*this, context);
}

}  // namespace

DriverEntry tail_entry() {
  return {TailSpec::driver,
          "Loads and stores of partial vectors, against an unmapped page",
          "A count of elements, such as 13, or a range of counts, such as 0-129.",
          {"--tail --isa=all 13", "--tail --dt=s8,f32 --op=max 0-129"},
          FieldDriver<TailSpec>::create};
}

}  // namespace benchjit::driver
