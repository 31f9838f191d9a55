// The public functions that no eltwise algorithm is, beside the C library's in double precision.
#include "benchjit/math/functions.hpp"

#include <cmath>

#include "running.hpp"

namespace benchjit::emit {
namespace {

double f32_ulp(double value) { return std::ldexp(1, std::max(std::ilogb(value), -126) - 23); }

std::vector<float> sampled_floats() {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<float> inputs{0, -1, 1, infinity, -infinity, std::numeric_limits<float>::max(), 88.5F, 88.8F};
  for (std::uint64_t bits = 1; bits < 1ULL << 32; bits += 200'003)
    inputs.push_back(std::bit_cast<float>(std::uint32_t(bits)));
  inputs.resize((inputs.size() / 32 + 1) * 32);
  return inputs;
}

// `error(x, truth)` is the most that a finite result may be off.
void expect_function(const std::function<Group(Group)>& function, double (*truth)(double),
                     const std::function<double(double, double)>& error, const std::vector<float>& inputs) {
  on_each_isa([&](Isa isa) {
    const int width = 2 * native_width(isa, DataType::f32);
    const Code code = generate(isa, [&](Generator& g, const Gpr& data) {
      Group x(g, {DataType::f32, width});
      load(x, data, width);
      store(data, function(std::move(x)), width);
    });
    std::vector<float> results = inputs;
    for (std::size_t first = 0; first < results.size(); first += static_cast<std::size_t>(width))
      code.entry()(&results[first]);
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const double x = inputs[index];
      const double y = truth(x);
      const float got = results[index];
      if (got == static_cast<float>(y) || (std::isnan(got) && std::isnan(y))) continue;
      if (got == 0 && std::fabs(y) < 0x1p-126) continue;
      ASSERT_LE(std::fabs(got - y), error(x, y)) << "at " << std::hexfloat << x;
    }
  });
}

void expect_bound(Group (*function)(Group, DataType), double (*truth)(double)) {
  const auto full_error = [=](double x, double y) {
    return 4 * f32_ulp(y) + std::fmax(0, std::fabs(truth(x - std::copysign(2 * f32_ulp(x), x)) - y));
  };
  expect_function([=](Group x) { return function(std::move(x), DataType::f32); }, truth, full_error, sampled_floats());
  expect_function([=](Group x) { return function(std::move(x), DataType::bf16); }, truth,
                  [](double, double y) { return 0x1p-9 * std::fabs(y) + 0x1p-149; }, sampled_floats());
}

TEST(Functions, Expm1KeepsItsBound) { expect_bound(math::expm1, std::expm1); }
TEST(Functions, Log1pKeepsItsBound) { expect_bound(math::log1p, std::log1p); }
TEST(Functions, ErfKeepsItsBound) { expect_bound(math::erf, std::erf); }

TEST(Functions, ExpOfNonPositiveKeepsItsBoundAndIsOneAtZero) {
  std::vector<float> inputs = sampled_floats();
  for (float& x : inputs) x = -std::fabs(x);
  expect_function(
      math::exp_of_non_positive, std::exp,
      [](double x, double y) { return x == 0 ? 0 : (0x1p-21 - 0x1p-23 * x) * y + 0x1p-149; }, inputs);
}

}  // namespace
}  // namespace benchjit::emit
