#include "reference/ops/prelu.hpp"

#include <stdexcept>

#include "reference/core/totals.hpp"
#include "reference/core/vectorised.hpp"

namespace benchjit::reference {
namespace {

// As with_format, without compiling the action for types that PReLU doesn't take.
template <class Action>
void with_prelu_format(Type type, const Action& action) {
  with_format(type, [&]<class Format>(Format format) {
    if constexpr (std::is_same_v<Format, U32> || std::is_same_v<Format, U64>) {
      throw std::invalid_argument("PReLU takes no u32 or u64");
    } else {
      action(format);
    }
  });
}

// The native conversion to bf16 makes a product below the smallest normal a zero of its sign. No other type may.
struct FlushingBF16 : BF16 {
  static Stored narrow(float value) {
    return BF16::narrow(std::fabs(value) < std::numeric_limits<float>::min() ? std::copysign(0.0F, value) : value);
  }
};

template <class Wide>
Wide wrapping_product(Wide a, Wide b) {
  if constexpr (std::is_integral_v<Wide>) {
    return static_cast<Wide>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  } else {
    return a * b;
  }
}

template <class Format>
bool is_above_zero(typename Format::Stored x) {
  // From the least subnormal to infinity, which is far cheaper to see in the bits than after widening them.
  if constexpr (std::is_same_v<Format, F16>) return static_cast<std::uint16_t>(x - 1) < 0x7c00;
  return Format::widen(x) > 0;
}

// The narrowest type in which a product of two values is exact, or else double.
template <class Format>
using ProductOf =
    std::conditional_t<sizeof(typename Format::Stored) == 1 || std::is_same_v<Format, F16>, float, double>;

// It computes in the formats' own types, since s64 doesn't fit a double, and PReLU's tensors are often very large.
class PreluOracle final : public Oracle {
 public:
  explicit PreluOracle(PreluOperands operands)
      : operands_(std::move(operands)),
        sums_(operands_.weights.layout, operands_.src.type == Type::f64 ? Total::careful_sum : Total::sum),
        sizes_(operands_.weights.layout, Total::sum) {
    // Where each slope has one term, it is found beside its element, and needs no table.
    if (operands_.diff_weights && !has_sums()) add_output({&*operands_.diff_weights, &operands_.src.layout, true});
    add_output({&operands_.result, &operands_.src.layout, operands_.src.type == Type::bf16});
    if (has_sums()) add_output(*operands_.diff_weights);
  }

  Facts facts(std::size_t output, const Index& index) const override {
    if (!has_sums() || is_result(output)) return {};
    return {{"terms", terms_per_sum()}, {"sum", sums_.at(index)}, {"sum_of_magnitudes", sizes_.at(index)}};
  }

  std::size_t working_bytes(int threads) const override {
    return has_sums() ? 3 * Totals::bytes_for(operands_.src.layout, operands_.weights.layout, threads) : 0;
  }

 private:
  bool has_sums() const {
    return operands_.diff_weights && operands_.src.layout.dims() != operands_.weights.layout.dims();
  }

  bool is_result(std::size_t output) const { return outputs()[output].tensor == &operands_.result; }

  std::int64_t terms_per_sum() const {
    return operands_.src.layout.elements() / std::max<std::int64_t>(operands_.weights.layout.elements(), 1);
  }

  // One reading of the inputs serves both the sums and the result.
  void summarize_and_visit(const Visit& visit) override {
    if (!has_sums()) return visit_outputs(visit);
    const int threads = Totals::threads_for(operands_.src.layout, operands_.weights.layout, walker().threads());
    sums_.clear(threads);
    sizes_.clear(threads);
    walker().for_each_strip(operands_.src.layout, threads, [&](Walk& walk) {
      Values terms;
      Values sizes;
      find_terms(walk, terms, sizes);
      sums_.take(walk, terms);
      sizes_.take(walk, sizes);
      visit(0, walk);
    });
    sums_.finish();
    sizes_.finish();
    visit_outputs(visit, 1);
  }

  void find(std::size_t output, Walk& walk, Leeway leeway, Expected& expected) const override {
    if (!is_result(output)) return find_gradients(walk, leeway, expected);
    with_prelu_format(operands_.src.type, [&](auto format) { apply_slopes(format, walk, expected.low); });
    if (operands_.src.type != Type::bf16 || leeway == Leeway::none) return;
    apply_slopes(FlushingBF16{}, walk, expected.high);
    expected.form = Form::either;
  }

  template <class Wide>
  const Wide* read_slopes(Walk& walk, StripBytes& room) const {
    const Operand& weights = operands_.weights;
    StripBytes stored_room;
    const void* stored = walk.stored_period(weights, stored_room);
    auto* wide = room.data<Wide>();
    with_prelu_format(weights.type, [&]<class Format>(Format) {
      if constexpr (std::is_integral_v<Wide> == std::is_same_v<Format, S64>) {
        for_each_lane(walk.period_of(weights.layout),
                      [wide, w = static_cast<const typename Format::Stored*>(stored)](std::size_t i) {
                        wide[i] = static_cast<Wide>(Format::widen(w[i]));
                      });
      } else {
        throw std::invalid_argument("s64 pairs with no other type");
      }
    });
    walk.repeat_period(weights.layout, wide, sizeof(Wide));
    return wide;
  }

  template <class Format, class Stored = typename Format::Stored>
  void apply_slopes(Format, Walk& walk, void* results) const {
    std::array<StripBytes, 3> rooms;
    const auto* x = static_cast<const Stored*>(walk.stored(operands_.src, rooms[0]));
    const bool is_forward = operands_.carried.index == operands_.src.index;
    const auto* carried = is_forward ? x : static_cast<const Stored*>(walk.stored(operands_.carried, rooms[1]));
    const auto* w = read_slopes<typename Format::Wide>(walk, rooms[2]);
    for_each_lane(walk.size(), [=, out = static_cast<Stored*>(results)](std::size_t i) {
      const Stored value = carried[i];
      const Stored product = Format::narrow(wrapping_product(w[i], Format::widen(value)));
      out[i] = is_above_zero<Format>(x[i]) ? value : product;
    });
  }

  void find_terms(Walk& walk, Values& terms, Values& sizes) const {
    std::array<StripBytes, 2> rooms;
    with_prelu_format(
        operands_.src.type, [&]<class Format, class Stored = typename Format::Stored>(Format) {
          const auto* src = static_cast<const Stored*>(walk.stored(operands_.src, rooms[0]));
          const auto* diff_dst = static_cast<const Stored*>(walk.stored(operands_.carried, rooms[1]));
          for_each_lane(walk.size(), [=, term = terms.data(), size = sizes.data()](std::size_t i) {
            using Product = ProductOf<Format>;
            const auto x = static_cast<Product>(Format::widen(src[i]));
            const auto dy = static_cast<Product>(Format::widen(diff_dst[i]));
            const Product product = x > 0 ? 0 : x * dy;
            term[i] = product;
            if constexpr (std::is_same_v<Format, F64>) {
              // A product of finite values that overflows must count, so that its sum isn't judged.
              size[i] = std::isfinite(x / 2 + dy / 2) ? std::fabs(product) : 0;
            } else {
              size[i] = std::isfinite(product) ? std::fabs(product) : 0;
            }
          });
        });
  }

  void find_gradients(Walk& walk, Leeway leeway, Expected& expected) const {
    Ranges ranges(walk.size(), {Type::f64});
    Values sizes;
    if (has_sums()) {
      sums_.read(walk, ranges.low);
      sizes_.read(walk, sizes);
    } else {
      find_terms(walk, ranges.low, sizes);
    }
    bound_sums(ranges, sizes, SumBound::of(operands_.src.type, terms_per_sum(), walk.subnormals(), has_exact_sums()),
               leeway);
    round_ranges(ranges, leeway, expected, expected.type == Type::bf16 ? Subnormals::flushed : Subnormals::kept);
  }

  PreluOperands operands_;
  Totals sums_;
  Totals sizes_;
};

}  // namespace

std::unique_ptr<Oracle> prelu_oracle(PreluOperands operands) {
  return std::make_unique<PreluOracle>(std::move(operands));
}

}  // namespace benchjit::reference
