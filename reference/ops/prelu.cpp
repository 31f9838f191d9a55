#include "reference/ops/prelu.hpp"

#include <stdexcept>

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

struct FlushingBF16 : BF16 {
  static Stored narrow(float value) {
    return BF16::narrow(std::fabs(value) < std::numeric_limits<float>::min() ? std::copysign(0.0F, value) : value);
  }
};

template <class Wide>
Wide multiply(Wide a, Wide b) {
  if constexpr (std::is_integral_v<Wide>) {
    return static_cast<Wide>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
  } else {
    return a * b;
  }
}

template <class Format, class Stored = typename Format::Stored>
void apply_slopes(const Stored* x, const Stored* passed, const typename Format::Wide* w, Stored* out,
                  std::size_t count) {
  vectorised([=] {
    for (std::size_t i = 0; i < count; ++i) {
      const Stored value = passed[i];
      const Stored product = Format::narrow(multiply(w[i], Format::widen(value)));
      out[i] = Format::widen(x[i]) > 0 ? value : product;
    }
  });
}

template <class Format, class Stored = typename Format::Stored>
void find_terms(const Stored* src, const Stored* diff_dst, double* terms, double* magnitudes, std::size_t count) {
  vectorised([=] {
    for (std::size_t i = 0; i < count; ++i) {
      const auto x = static_cast<double>(Format::widen(src[i]));
      const auto dy = static_cast<double>(Format::widen(diff_dst[i]));
      const double term = x > 0 ? 0 : x * dy;
      const bool finite = std::isfinite(x * 0.5 + dy * 0.5);
      terms[i] = term;
      magnitudes[i] = finite ? std::fabs(term) : 0;
    }
  });
}

// Adds the periods of `terms` into the first, by halves.
void fold(const Prelu::Terms& terms, std::size_t start, std::size_t size, std::size_t period) {
  vectorised([=, values = &terms.values[start], magnitudes = &terms.magnitudes[start]] {
    for (std::size_t left = size / period; left > 1; left -= left / 2) {
      const std::size_t count = left / 2 * period;
      const std::size_t from = left * period - count;
      for (std::size_t i = 0; i < count; ++i) values[i] += values[from + i];
      for (std::size_t i = 0; i < count; ++i) magnitudes[i] += magnitudes[from + i];
    }
  });
}

}  // namespace

// Knuth's two-sum.
void Sum::add(double term, double magnitude) {
  const double total = value_ + term;
  const double term_kept = total - value_;
  lost_ += (value_ - (total - term_kept)) + (term - term_kept);
  value_ = total;
  magnitude_ += magnitude;
}

void Sum::add(const Sum& other) {
  add(other.value_, other.magnitude_);
  lost_ += other.lost_;
}

double Sum::value() const { return std::isfinite(lost_) ? value_ + lost_ : value_; }

template <class Wide>
const Wide* Prelu::slopes(const void* weights) {
  auto* wide = wide_slopes_.data<Wide>();
  strips_.gather(weights, stored_slopes_.data(), bytes_of(problem_.weights_type));
  with_prelu_format(problem_.weights_type, [&]<class Format>(Format) {
    if constexpr (std::is_integral_v<Wide> == std::is_same_v<Format, S64>) {
      const auto* stored = stored_slopes_.data<typename Format::Stored>();
      vectorised([=, count = strips_.period()] {
        for (std::size_t i = 0; i < count; ++i) wide[i] = static_cast<Wide>(Format::widen(stored[i]));
      });
    } else {
      throw std::invalid_argument("s64 pairs with no other type");
    }
  });
  strips_.repeat_period(wide, sizeof(Wide));
  return wide;
}

void Prelu::apply(const PreluInputs& inputs, void* out, TinyProducts tiny) {
  const auto apply_in = [&]<class Format>(Format) {
    using Stored = typename Format::Stored;
    apply_slopes<Format>(static_cast<const Stored*>(inputs.src) + strips_.start(),
                         static_cast<const Stored*>(inputs.passed) + strips_.start(),
                         slopes<typename Format::Wide>(inputs.weights), static_cast<Stored*>(out), strips_.size());
    strips_.zero_padding(out, sizeof(Stored));
  };
  if (problem_.src_type == Type::bf16 && tiny == TinyProducts::flushed) return apply_in(FlushingBF16{});
  with_prelu_format(problem_.src_type, apply_in);
}

Prelu::Terms Prelu::terms(const PreluInputs& inputs) {
  with_prelu_format(problem_.src_type, [&]<class Format>(Format) {
    using Stored = typename Format::Stored;
    find_terms<Format>(static_cast<const Stored*>(inputs.src) + strips_.start(),
                       static_cast<const Stored*>(inputs.passed) + strips_.start(), terms_.data(), magnitudes_.data(),
                       strips_.size());
  });
  strips_.zero_padding(terms_.data(), sizeof(double));
  return {std::span(terms_).first(strips_.size()), std::span(magnitudes_).first(strips_.size())};
}

void Prelu::add_terms(const PreluInputs& inputs, std::span<Sum> sums) {
  const Terms all = terms(inputs);
  fold(all, 0, strips_.size(), strips_.period());
  strips_.for_each_run([&](Run run) {
    if (run.stride == 0 && run.length > 1) {
      fold(all, run.start, run.length, 1);
      run.length = 1;
    }
    for (std::size_t i = run.start; i < run.start + run.length; ++i, run.partner += run.stride) {
      sums[static_cast<std::size_t>(run.partner)].add(all.values[i], all.magnitudes[i]);
    }
  });
}

}  // namespace benchjit::reference
