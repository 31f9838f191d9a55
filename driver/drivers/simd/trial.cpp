// The data and the checks of one problem of --simd.

#include <cmath>
#include <cstring>

#include "driver/base/random.hpp"
#include "driver/drivers/modelled/experiment.hpp"
#include "driver/drivers/modelled/modelled_trial.hpp"
#include "driver/drivers/simd/plan.hpp"
#include "driver/harness/reference_types.hpp"
#include "driver/harness/value_pools.hpp"

namespace benchjit::driver {
namespace {

using reference::MachineState;
using reference::Number;

constexpr std::array<std::string_view, max_simd_inputs> input_names{"a", "b", "c"};

std::uint64_t lane_ones(DataType type) { return ~std::uint64_t{0} >> (64 - 8 * bytes_of(type)); }

// Random values are seldom equal or close. So some elements of b become a, or a with its sign flipped, or a with one
// half changed.
void bring_close(DataType type, const void* a, void* b, Random& random) {
  const std::uint64_t low_half = lane_ones(type) >> 4 * bytes_of(type);
  for (std::size_t index = 0; index < simd_elements; ++index) {
    const std::uint64_t noise = random.next() & lane_ones(type);
    const std::array<std::uint64_t, 4> changes{0, lane_ones(type) / 2 + 1, noise & low_half, noise & ~low_half};
    const std::uint64_t choice = random.below(3 * changes.size());
    if (choice >= changes.size()) continue;
    Number close = Number::load(to_reference(type), a, index);
    close.bits ^= changes[choice];
    close.store(b, index);
  }
}

// The expected outputs of one ISA's kernel, and where they differ from the real ones.
class SimdTruth {
 public:
  SimdTruth(const SimdSpec& spec, Isa isa, std::uint64_t seed, const Buffers& buffers)
      : spec_(spec), isa_(isa), plan_(spec, isa, seed), type_(to_reference(spec.type)), buffers_(buffers) {}

  void write() const {
    for (std::size_t form = 0; form < plan_.forms.size(); ++form) {
      compute(plan_.forms[form], row(simd_dst, form));
      for (std::size_t operand = 0; operand < plan_.inputs; ++operand) {
        std::memcpy(operand_after(form, operand), input(operand), spec_.row_bytes());
      }
    }
    write_state(bystanders(), *buffers_.at<MachineState>(simd_state_after));
  }

  void verify(Findings& findings) const {
    std::array<std::uint64_t, simd_elements> expected;
    for (std::size_t form = 0; form < plan_.forms.size(); ++form) {
      if (form == 0 || plan_.forms[form].shift != plan_.forms[form - 1].shift) {
        compute(plan_.forms[form], reinterpret_cast<std::byte*>(expected.data()));
      }
      compare("dst", form, expected.data(), row(simd_dst, form), findings);
      for (std::size_t operand = 0; operand < plan_.inputs; ++operand) {
        if (!plan_.keeps(plan_.forms[form], operand)) continue;
        compare(input_names[operand], form, input(operand), operand_after(form, operand), findings);
      }
    }
    verify_state(bystanders(), *buffers_.at<MachineState>(simd_state_before),
                 *buffers_.at<MachineState>(simd_state_after), findings);
  }

 private:
  const std::byte* input(std::size_t operand) const { return buffers_.at(spec_.input_of(operand)); }
  std::byte* row(std::size_t tensor, std::size_t index) const {
    return buffers_.at(tensor) + index * spec_.row_bytes();
  }
  std::byte* operand_after(std::size_t form, std::size_t operand) const {
    return row(simd_operands_after, form * plan_.inputs + operand);
  }

  void compute(const SimdForm& form, std::byte* results) const {
    const auto width = static_cast<std::size_t>(plan_.shape.width);
    const reference::LaneProblem problem{spec_.operation->model, type_, width, form.shift, isa_ >= Isa::avx2};
    for (std::size_t offset = 0; offset < spec_.row_bytes(); offset += width * reference::bytes_of(type_)) {
      const auto lanes = [&](std::size_t operand) {
        return operand < plan_.inputs ? input(operand) + offset : nullptr;
      };
      reference::compute_lanes(problem, {lanes(0), lanes(1), lanes(2)}, results + offset);
    }
  }

  // The registers that the verb must leave unchanged. Without pressure, it may use any vector or opmask that holds no
  // operand.
  reference::Machine bystanders() const {
    reference::Machine machine(register_file(isa_), *buffers_.at<MachineState>(simd_state_before));
    for (const reference::Register& reg : simd_pointers) machine.forget(reg);
    for (const reference::Register& reg : machine.file().all()) {
      const bool is_operand = reg.kind == reference::RegisterKind::vector && plan_.uses_register(reg.index);
      const bool is_free = reg.kind != reference::RegisterKind::general && spec_.pressure == Pressure::none;
      if (is_operand || is_free) machine.forget(reg);
    }
    return machine;
  }

  // Whether the result may differ from the model's. `scale` may give anything for an exponent that isn't finite. So may
  // `select` for a mask lane that is neither all ones nor all zeros, which only a user's file can hold.
  bool may_differ(std::size_t index, const Number& expected, const Number& got) const {
    const reference::LaneOperation model = spec_.operation->model;
    if (plan_.inputs == 0) return false;
    if (model == reference::LaneOperation::scale && !std::isfinite(Number::load(type_, input(1), index).value())) {
      return true;
    }
    if (model != reference::LaneOperation::select) {
      return reference::is_also_right(model, Number::load(type_, input(0), index), expected, got);
    }
    const std::uint64_t mask = Number::load(type_, input(2), index).bits;
    return mask != 0 && mask != lane_ones(spec_.type);
  }

  void compare(std::string_view tensor, std::size_t form, const void* expected_row, const void* got_row,
               Findings& findings) const {
    findings.mismatches.compared += simd_elements;
    if (std::memcmp(expected_row, got_row, spec_.row_bytes()) == 0) return;
    for (std::size_t index = 0; index < simd_elements; ++index) {
      const Number expected = Number::load(type_, expected_row, index);
      const Number got = Number::load(type_, got_row, index);
      if (expected.bits == got.bits || (tensor == "dst" && may_differ(index, expected, got))) continue;
      findings.add_mismatch([&] {
        return Mismatch{std::string(tensor),
                        {static_cast<std::int64_t>(form), static_cast<std::int64_t>(index)},
                        inputs_at(plan_.forms[form], index),
                        to_value(expected),
                        to_value(got)};
      });
    }
  }

  std::vector<std::pair<std::string, Value>> inputs_at(const SimdForm& form, std::size_t index) const {
    std::vector<std::pair<std::string, Value>> inputs;
    for (std::size_t operand = 0; operand < plan_.inputs; ++operand) {
      inputs.emplace_back(std::string(input_names[operand]) + (form.groups[operand] == in_memory ? "_in_memory" : ""),
                          to_value(Number::load(type_, input(operand), index)));
    }
    if (spec_.operation->reads == Reads::a_and_shift) inputs.emplace_back("shift", std::int64_t{form.shift});
    return inputs;
  }

  const SimdSpec& spec_;
  Isa isa_;
  SimdPlan plan_;
  reference::Type type_;
  const Buffers& buffers_;
};

class SimdTrial final : public ModelledTrial {
 public:
  SimdTrial(const SimdSpec& spec, const TrialContext& context)
      : spec_(spec), seed_(context.seed), values_(context.values) {}

  std::vector<Tensor> tensors() const override {
    const std::size_t inputs = spec_.operation->inputs();
    const std::size_t forms = count_forms(spec_);
    const auto rows = [&](std::string_view name, int file_id, Role role, std::size_t count) {
      return Tensor{std::string(name), file_id, role, count * spec_.row_bytes(),
                    static_cast<std::size_t>(bytes_of(spec_.type))};
    };
    const auto input = [&](std::size_t index) {
      return rows(input_names[index], static_cast<int>(index) + 1, Role::input, index < inputs ? 1 : 0);
    };
    return {input(0),
            input(1),
            input(2),
            rows("dst", 17, Role::output, forms),
            rows("operands_after", 18, Role::output, forms * inputs),
            state_tensor("registers", 4, Role::input),
            state_tensor("registers_after", 19, Role::output)};
  }

  std::unique_ptr<Kernel> generate(Isa isa) const override { return generate_simd(isa, spec_, {spec_, isa, seed_}); }
  void model(Isa isa, const Buffers& buffers) const override { SimdTruth(spec_, isa, seed_, buffers).write(); }

  void fill(const Pass& pass, const Buffers& buffers) override {
    fill_state(pass, *buffers.at<MachineState>(simd_state_before));
    const reference::Type type = to_reference(spec_.type);
    const std::size_t inputs = spec_.operation->inputs();
    const auto set_each = [&](std::size_t input, const auto& make) {
      for (std::size_t index = 0; index < simd_elements; ++index) make().store(buffers.at(input), index);
    };
    Random random(pass.seed);
    // Sums of wild floats are nearly all NaN or infinite.
    const Spread spread = pass.data == Data::ordinary && is_floating(spec_.type) ? Spread::ordinary : Spread::wild;
    for (std::size_t input = 0; input < inputs; ++input) {
      if (pass.purpose == Purpose::timing) {
        set_each(input, [&] { return Number::rounded(type, 1); });  // Ones never become subnormal.
      } else {
        values_.fill({buffers.at(input), spec_.row_bytes()}, spec_.type, spread, random.next());
      }
    }
    if (inputs >= 2 && pass.purpose != Purpose::timing) bring_close(spec_.type, buffers.at(0), buffers.at(1), random);
    // Most random exponents would overflow or change nothing. These span twice the type's range, in steps of a half.
    if (spec_.operation->model == reference::LaneOperation::scale && pass.data == Data::special_values) {
      const int reach = spec_.type == DataType::f32 ? 600 : 4400;
      set_each(1, [&] { return Number::rounded(type, random.between(-reach, reach) / 2.0); });
    }
    if (spec_.operation->model == reference::LaneOperation::select) {
      set_each(2, [&] { return Number{type, random.below(2) * lane_ones(spec_.type)}; });
    }
  }

  void verify(const Pass& /*pass*/, const Target& target, const Buffers& buffers, Findings& findings) override {
    SimdTruth(spec_, target.isa, seed_, buffers).verify(findings);
  }

  bool streams_tensors() const override { return false; }

 private:
  SimdSpec spec_;
  std::uint64_t seed_;
  ValuePools& values_;
};

}  // namespace

std::unique_ptr<Trial> SimdSpec::start(TrialContext& context) const {
  return std::make_unique<SimdTrial>(*this, context);
}

}  // namespace benchjit::driver
