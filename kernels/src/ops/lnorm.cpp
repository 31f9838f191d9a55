//   n = (x - mean) / sqrt(variance + eps)          y = n * scale + shift
//   g = dy * scale                                 dx = (g - mean of g - n * mean of g n) / sqrt(variance + eps)
//   diff_scale = sum of dy * n over the rows       diff_shift = sum of dy
#include <span>
#include <utility>

#include "known.hpp"
#include "ops/computations.hpp"
#include "ops/validation.hpp"
#include "ops/wrapping.hpp"

namespace benchjit::ops {

namespace {

TensorDesc statistics_tensor(const LnormDesc& desc) {
  Dims dims = desc.src.dims;
  dims.back() = 1;
  TensorDesc tensor = engine::reduced_to(desc.src, dims, DataType::f32);
  tensor.layout = desc.statistics_layout.value_or(Layout{tensor.layout.order, {}});
  return tensor;
}

// Normalizes a row: n = (x - mean) * factor + offset. The offset makes up for rounding a computed mean to f32.
struct Normalizer {
  std::optional<OperandId> mean;
  OperandId factor;
  std::optional<OperandId> offset = std::nullopt;

  Group operator()(Chunk& chunk, Group x) const {
    if (mean) x = sub(std::move(x), chunk.load(*mean));
    Group times = chunk.load(factor);
    return offset ? mul_add(std::move(x), std::move(times), chunk.load(*offset)) : mul(std::move(x), std::move(times));
  }
};

class LnormSteps {
 public:
  LnormSteps(Computation& computation, const LnormDesc& desc)
      : computation_(computation),
        desc_(desc),
        rows_(engine::reduced_to(desc.src, *computation.rows, DataType::f32)),
        length_(static_cast<double>(desc.src.dims.back())),
        src_(computation, Arg::src, desc.src, desc.attributes) {}

  void forward() {
    const Normalizer normalizer = desc_.statistics == LnormStatistics::given ? from_given_statistics()
                                  : desc_.rms                                ? from_mean_square()
                                                                             : from_mean_and_variance();
    const std::optional<OperandId> scale = parameter(Arg::scale, desc_.scale);
    const std::optional<OperandId> shift = parameter(Arg::shift, desc_.shift);
    const Output dst(computation_, desc_.dst, desc_.attributes);
    over_elements([=, src = src_](Chunk& chunk) {
      Group y = normalizer(chunk, src.centred(chunk));
      if (scale && shift) {
        Group times = chunk.load(*scale);
        y = mul_add(std::move(y), std::move(times), chunk.load(*shift));
      } else if (scale || shift) {
        y = combine(scale ? BinaryAlgorithm::mul : BinaryAlgorithm::add, std::move(y),
                    chunk.load(scale ? *scale : *shift));
      }
      // A constant row must give exactly the shift, which may be subnormal, so results can't be flushed then.
      dst.store(chunk, src.scaled(chunk, std::move(y)), shift ? Values::any : Values::flushable);
    });
  }

  void backward() {
    const Normalizer normalizer = from_given_statistics();
    const OperandId diff_dst = computation_.argument(Arg::diff_dst, desc_.dst);
    const OperandId diff_src = computation_.argument(Arg::diff_src, desc_.src);
    const std::optional<OperandId> scale = parameter(Arg::scale, desc_.scale);
    const std::optional<OperandId> diff_scale = parameter_gradient(Arg::diff_scale, desc_.scale);
    const std::optional<OperandId> diff_shift = parameter_gradient(Arg::diff_shift, desc_.shift);
    const bool through_variance = desc_.statistics != LnormStatistics::given;
    const bool through_mean = through_variance && !desc_.rms;
    const OperandId sum_g = sum_of_rows();
    const OperandId sum_gn = sum_of_rows();
    const OperandId mean_g = computation_.temporary(rows_);
    const OperandId mean_gn = computation_.temporary(rows_);
    const auto normalized = [=, src = src_](Chunk& chunk) { return normalizer(chunk, src.centred(chunk)); };
    const auto scaled = [=](Chunk& chunk, Group dy) {
      return scale ? mul(std::move(dy), chunk.load(*scale)) : std::move(dy);
    };

    if (through_variance || diff_scale || diff_shift) {
      over_elements([=](Chunk& chunk) {
        Group dy = chunk.load(diff_dst);
        if (diff_shift) chunk.accumulate(*diff_shift, dy);
        if (!diff_scale && !through_variance) return;
        const Group n = normalized(chunk);
        if (diff_scale) chunk.accumulate_product(*diff_scale, dy, n);
        if (!through_variance) return;
        const Group g = scaled(chunk, std::move(dy));
        if (through_mean) chunk.accumulate(sum_g, g);
        chunk.accumulate_product(sum_gn, g, n);
      });
    }
    if (through_variance) {
      over_rows(mean_gn, [=, length = length_](Chunk& chunk) {
        if (through_mean) chunk.store(mean_g, mul(chunk.load(sum_g), 1 / length));
        chunk.store(mean_gn, mul(chunk.load(sum_gn), 1 / length));
      });
    }
    over_elements([=](Chunk& chunk) {
      Group g = scaled(chunk, chunk.load(diff_dst));
      if (through_mean) g = sub(std::move(g), chunk.load(mean_g));
      if (through_variance) {
        Group n = normalized(chunk);
        g = neg_mul_add(std::move(n), chunk.load(mean_gn), std::move(g));
      }
      chunk.store(diff_src, mul(std::move(g), chunk.load(normalizer.factor)), Values::flushable);
    });
  }

 private:
  void over_elements(engine::Formula formula) {
    computation_.steps.push_back({src_.operand(), DataType::f32, std::move(formula), four_at_once});
  }
  void over_rows(OperandId walked, engine::Formula formula) {
    computation_.steps.push_back({walked, DataType::f32, std::move(formula)});
  }

  OperandId sum_of_rows() { return computation_.total(emit::Binary::add, rows_); }
  OperandId statistic(Arg arg) { return computation_.argument(arg, statistics_tensor(desc_)); }
  std::optional<OperandId> saved_statistic(Arg arg) {
    return desc_.statistics == LnormStatistics::saved ? std::optional(statistic(arg)) : std::nullopt;
  }

  TensorDesc parameter_tensor(DataType type) const {
    Dims dims(desc_.src.dims.size(), 1);
    dims.back() = desc_.src.dims.back();
    return {dims, type, {desc_.src.layout.order, {}}};
  }
  std::optional<OperandId> parameter(Arg arg, std::optional<DataType> type) {
    return type ? std::optional(computation_.argument(arg, parameter_tensor(*type))) : std::nullopt;
  }
  std::optional<OperandId> parameter_gradient(Arg arg, std::optional<DataType> type) {
    if (!type || !desc_.parameter_gradients) return std::nullopt;
    return computation_.total(emit::Binary::add, parameter_tensor(*type), arg);
  }

  static Group factor_for(Group variance, float eps) {
    // With a huge eps, variance + eps may overflow although its root wouldn't. So work at a quarter of the scale.
    if (eps >= least_overflowing_term) return emit::div(0.5, emit::sqrt(mul_add(std::move(variance), 0.25, eps / 4.0)));
    return emit::div(1.0, emit::sqrt(add(std::move(variance), double{eps})));
  }

  Normalizer from_given_statistics() {
    const OperandId variance = statistic(Arg::variance);
    const OperandId factor = computation_.temporary(rows_);
    over_rows(factor,
              [=, eps = desc_.eps](Chunk& chunk) { chunk.store(factor, factor_for(chunk.load(variance), eps)); });
    return {desc_.rms ? std::nullopt : std::optional(statistic(Arg::mean)), factor};
  }

  Normalizer from_mean_square() {
    const OperandId squares = sum_of_rows();
    const OperandId factor = computation_.temporary(rows_);
    const std::optional<OperandId> saved_variance = saved_statistic(Arg::variance);
    over_elements([=, src = src_](Chunk& chunk) {
      const Group x = src.centred(chunk);
      chunk.accumulate_product(squares, x, x);
    });
    over_rows(factor, [=, length = length_, eps = desc_.eps](Chunk& chunk) {
      Group variance = mul(chunk.load(squares), 1 / length);
      if (saved_variance) chunk.store(*saved_variance, variance);
      chunk.store(factor, factor_for(std::move(variance), eps));
    });
    return {std::nullopt, factor};
  }

  // The sums of a row's distances from some origin, and of their squares.
  struct Moments {
    OperandId distances;
    OperandId squares;
  };

  Moments add_moments(std::optional<OperandId> origin) {
    const Moments moments{sum_of_rows(), sum_of_rows()};
    over_elements([=, src = src_](Chunk& chunk) {
      Group distance = src.centred(chunk);
      if (origin) distance = sub(std::move(distance), chunk.load(*origin));
      chunk.accumulate(moments.distances, distance);
      chunk.accumulate_product(moments.squares, distance, distance);
    });
    return moments;
  }

  void add_rough_mean(OperandId mean) {
    const OperandId sum = sum_of_rows();
    over_elements([=, src = src_](Chunk& chunk) { chunk.accumulate(sum, src.centred(chunk)); });
    over_rows(mean, [=, length = length_](Chunk& chunk) { chunk.store(mean, mul(chunk.load(sum), 1 / length)); });
  }

  // Where the statistics go.
  struct Found {
    Normalizer normalizer;
    OperandId better_origin;
    std::optional<OperandId> saved_mean;
    std::optional<OperandId> saved_variance;
  };

  // Adds two steps: one takes the moments about `origin`, or about 0 without one, and the next makes statistics of
  // them.
  void add_statistics(const Found& found, std::optional<OperandId> origin) {
    const Moments moments = add_moments(origin);
    over_rows(found.normalizer.factor, [=, length = length_, eps = desc_.eps](Chunk& chunk) {
      // The origin is only within a few ulp of the mean, which may be far more than the standard deviation. So the
      // moments are shifted to the rounded mean. That shift is exact when the deviation is so small.
      const Group from_origin = chunk.load(moments.distances);
      Group mean = mul(from_origin, 1 / length);
      if (origin) mean = add(std::move(mean), chunk.load(*origin));
      const Group moved = origin ? sub(mean, chunk.load(*origin)) : mean;
      const Group from_mean = neg_mul_add(moved, length, from_origin);
      Group squares = neg_mul_add(moved, add(from_origin, from_mean), chunk.load(moments.squares));
      const Group below_mean = mul(from_mean, -1 / length);
      const Group variance = emit::max(0.0, mul(mul_add(below_mean, from_mean, std::move(squares)), 1 / length));

      if (!origin) {
        // An origin of 0 marks a row that needs no second pass. The test also fails if the squares overflowed or
        // underflowed.
        const GroupCondition will_do = compare(Comparison::less, mul(mean, mean), variance);
        chunk.store(found.better_origin, select(will_do, 0.0, mean));
      }
      chunk.store(*found.normalizer.mean, mean);
      if (found.saved_mean) chunk.store(*found.saved_mean, mean);
      if (found.saved_variance) chunk.store(*found.saved_variance, variance);
      const Group factor = factor_for(variance, eps);
      chunk.store(found.normalizer.factor, factor);
      chunk.store(*found.normalizer.offset, mul(below_mean, factor));
    });
  }

  // Moments about 0 give an accurate variance if the mean is smaller than the standard deviation. Any other row has
  // them taken again, about the mean that they gave. Most batches of short rows have such a row, so for those a first
  // pass finds only the mean.
  Normalizer from_mean_and_variance() {
    const Found found{{computation_.temporary(rows_), computation_.temporary(rows_), computation_.temporary(rows_)},
                      computation_.temporary(rows_),
                      saved_statistic(Arg::mean),
                      saved_statistic(Arg::variance)};
    constexpr double short_row = 8;
    if (length_ < short_row) {
      add_rough_mean(found.better_origin);
      add_statistics(found, found.better_origin);
    } else {
      add_statistics(found, std::nullopt);
      add_statistics(found, found.better_origin);
      for (engine::Step& again : std::span(computation_.steps).last(2)) again.needed = found.better_origin;
    }
    return found.normalizer;
  }

  Computation& computation_;
  const LnormDesc& desc_;
  TensorDesc rows_;
  double length_;
  Input src_;
};

}  // namespace

Computation computation_of(const LnormDesc& desc) {
  validate(desc);
  Computation computation{.name = "lnorm", .rows = statistics_tensor(desc).dims};
  LnormSteps steps(computation, desc);
  if (desc.direction == Direction::forward) {
    steps.forward();
  } else {
    steps.backward();
  }
  return computation;
}

}  // namespace benchjit::ops

namespace benchjit {

void validate(const LnormDesc& desc) {
  require_known("the kind of statistics", desc.statistics, LnormStatistics::given);
  ops::validate_tensors({{Arg::src, desc.src}, {Arg::dst, desc.dst}}, desc.attributes, desc.direction);
  ops::validate_same_dims(desc.src.dims, desc.dst.dims);
  validate(ops::statistics_tensor(desc));
  if (desc.scale) ops::validate_ordinary(Arg::scale, {{1}, known(*desc.scale, "the scale's data type"), {{0}, {}}});
  if (desc.shift) ops::validate_ordinary(Arg::shift, {{1}, known(*desc.shift, "the shift's data type"), {{0}, {}}});
  if (!(desc.eps >= 0)) ops::refuse("eps is " + std::to_string(desc.eps) + ", but must not be negative");
}

Lnorm::Lnorm(const LnormDesc& desc, const Options& options) : Operation(ops::computation_of(desc), options) {}

}  // namespace benchjit
