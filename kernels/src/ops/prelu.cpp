//   y  = x > 0 ? x  : w * x
//   dx = x > 0 ? dy : w * dy
//   dw = the sum of x * dy where x isn't positive
#include <algorithm>
#include <array>

#include "engine/plan/axes.hpp"
#include "ops/computations.hpp"
#include "ops/formulas.hpp"
#include "ops/validation.hpp"

namespace benchjit::ops {

namespace {

// One formula serves both directions. `passed` is x going forward and dy going backward, and only backward has dw.
struct PreluFormula {
  OperandId src;
  OperandId passed;
  OperandId weights;
  OperandId result;
  std::optional<OperandId> diff_weights;
  DataType stored;
  Values products;
  bool has_sums;

  // Adds one part's terms to dw. Where each slope has only one term, it goes to `lone_terms`, to be stored as any
  // result.
  void add_terms(Chunk& chunk, int part, const Condition& takes_slope, const Vec& x, const Vec& dy,
                 std::vector<Vec>& lone_terms) const {
    const auto add_to = [&](const Vec& sum) { add_product_where(takes_slope, sum, x, dy); };
    if (has_sums) return chunk.update(*diff_weights, part, add_to);
    add_to(lone_terms.emplace_back(zeros(x.generator(), x.shape())));
  }

  void store_lone_terms(Chunk& chunk, std::vector<Vec> terms) const {
    if (!terms.empty()) chunk.store(*diff_weights, Group(std::move(terms)));
  }

  void as_stored(Chunk& chunk) const {
    Group x = chunk.load(src);
    const GroupCondition takes_slope = not_positive(x);
    Group value = diff_weights ? chunk.load(passed) : std::move(x);
    std::vector<Vec> lone_terms;
    for (std::size_t part = 0; diff_weights && part < takes_slope.size(); ++part) {
      // NOLINTNEXTLINE(bugprone-use-after-move): x is moved only going forward, when this loop doesn't run
      add_terms(chunk, static_cast<int>(part), takes_slope[part], x.parts()[part], value.parts()[part], lone_terms);
    }
    chunk.store(result, sloped(takes_slope, std::move(value), chunk.load(weights)));
    store_lone_terms(chunk, std::move(lone_terms));
  }

  // Going forward, a NaN gives NaN with or without the slope, so a 16-bit float's bits can be compared as an integer.
  Condition stored_takes_slope(const Vec& x) const {
    return !diff_weights && bytes_of(stored) == 2 ? compare(Comparison::less, x, splat_bits(x, 1)) : not_positive(x);
  }

  // For a stored type that isn't the computing type. Only the product is converted. The choice between it and `passed`
  // is made in the stored type, so a value that passes through keeps its bits.
  void converting(Chunk& chunk) const {
    std::vector<Vec> parts;
    std::vector<Vec> lone_terms;
    for (int part = 0; part < chunk.parts(); ++part) {
      Vec value = chunk.load(passed, part);
      if (diff_weights) {
        const Vec x = chunk.load(src, part);
        add_terms(chunk, part, not_positive(x), x, value, lone_terms);
      }
      parts.push_back(mul(std::move(value), chunk.load(weights, part)));
    }
    store_lone_terms(chunk, std::move(lone_terms));
    std::vector<Vec> results = chunk.narrow(std::move(parts), stored, products);
    const std::vector<Vec> values = chunk.load_bits(passed);
    const std::vector<Vec> x = diff_weights ? chunk.load_bits(src) : values;
    for (std::size_t index = 0; index < results.size(); ++index) {
      results[index] = select(stored_takes_slope(x[index]), std::move(results[index]), values[index]);
    }
    chunk.store_bits(result, std::move(results));
  }
};

// The kind of broadcast, for `impl`. Those that oneDNN has too are given its names.
const char* broadcast_kind(const PreluDesc& desc) {
  constexpr std::size_t channel = 1;
  const Dims& weights = desc.weights.dims;
  const auto varying = std::ranges::count_if(weights, [](std::int64_t size) { return size != 1; });
  if (weights == desc.src.dims) return "full";
  if (varying == 0) return "shared";
  if (varying > 1 || weights.size() <= channel || weights[channel] == 1) return "general";
  const std::vector<Block>& blocks = desc.src.layout.blocks;
  if (!blocks.empty()) return blocks.back().dim == channel ? "per_oc_blocked" : "general";
  const engine::Axes axes = engine::axes_of(desc.src);
  return !axes.empty() && axes.front().dim == channel ? "per_oc_n_spatial_c" : "per_oc_n_c_spatial";
}

// Bounded slopes make the products cheaper to narrow: see bounded_factor().
enum class Slopes : std::uint8_t { bounded, to_bound, unbounded };

Slopes slopes_for(const PreluDesc& desc, Isa isa) {
  const bool are_bytes = engine::values_of(desc.weights.type) == Values::in_range;
  if (are_bytes || !needs_bounded_factors(isa, desc.src.type)) return Slopes::bounded;
  // Bounding a slope that is used only once costs more than it saves.
  return desc.weights.dims == desc.src.dims ? Slopes::unbounded : Slopes::to_bound;
}

}  // namespace

Computation computation_of(const PreluDesc& desc, Isa isa) {
  validate(desc);
  const bool backward = desc.direction == Direction::backward;
  const DataType stored = desc.src.type;
  const DataType computed = is_ordinary(stored) ? computing_type({stored}) : stored;

  Computation computation{broadcast_kind(desc)};
  engine::Operand weights{desc.weights, Arg::weights};
  const Slopes slopes = slopes_for(desc, isa);
  if (slopes == Slopes::to_bound)
    weights.prepare = [stored](Vec each) { return bounded_factor(std::move(each), stored); };
  const OperandId src = computation.argument(Arg::src, desc.src);
  PreluFormula formula{src,
                       backward ? computation.argument(Arg::diff_dst, desc.src) : src,
                       computation.add(weights),
                       computation.argument(backward ? Arg::diff_src : Arg::dst, desc.src),
                       std::nullopt,
                       stored,
                       slopes == Slopes::unbounded ? Values::flushable : Values::bounded_products,
                       desc.weights.dims != desc.src.dims};
  if (backward) {
    formula.diff_weights = formula.has_sums ? computation.total(emit::Binary::add, desc.weights, Arg::diff_weights)
                                            : computation.argument(Arg::diff_weights, desc.weights);
  }
  const auto form = stored == computed ? &PreluFormula::as_stored : &PreluFormula::converting;
  engine::Step& step = computation.steps.emplace_back(engine::Step{src, computed, std::bind_front(form, formula)});
  // An integer zero stays zero under any slope, so only negative values change, and u8 is a plain copy.
  if (stored == DataType::s8 && !backward) step.changes = ByteDomain::negative;
  if (stored == DataType::u8 && !backward) step = copy_step(computation, src, formula.result);
  return computation;
}

}  // namespace benchjit::ops

namespace benchjit {

void validate(const PreluDesc& desc) {
  ops::validate_direction(desc.direction);
  validate(desc.src);
  validate(desc.weights);
  if (!desc.src.layout.strides.empty() || !desc.weights.layout.strides.empty()) {
    ops::refuse("PReLU takes no views: its tensors must be dense");
  }
  ops::validate_broadcast(Arg::weights, desc.weights.dims, desc.src.dims);
  const DataType src = desc.src.type;
  const DataType weights = desc.weights.type;
  const bool forward = desc.direction == Direction::forward;
  if (ops::is_ordinary(src) && ops::is_ordinary(weights)) return;
  if (src == weights && (src == DataType::f64 || (src == DataType::s64 && forward))) return;
  ops::refuse(std::string(forward ? "forward" : "backward") + " PReLU has no types " + std::string(name(src)) + ":" +
              std::string(name(weights)) +
              ": it takes any pair of f32, bf16, f16, s32, s8, u8, f8_e5m2 and f8_e4m3, f64:f64, and s64:s64 forward");
}

Prelu::Prelu(const PreluDesc& desc, const Options& options)
    : Operation(ops::computation_of(desc, ops::isa_of(options)), options) {}

void Prelu::operator()(const PreluArgs& args, Caller* caller) const {
  const std::array<Argument, 6> arguments{{{Arg::src, args.src},
                                           {Arg::weights, args.weights},
                                           {Arg::dst, args.dst},
                                           {Arg::diff_dst, args.diff_dst},
                                           {Arg::diff_src, args.diff_src},
                                           {Arg::diff_weights, args.diff_weights}}};
  Operation::operator()(arguments, args.scratch, caller);
}

}  // namespace benchjit
