// Collects a kernel's wrong values, and works out the hint: the narrowest allowances that accept them all.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "driver/model/allowances.hpp"

namespace benchjit::driver {

// The size of a true value, and one ulp of the output's type there.
struct Magnitude {
  double size = 0;
  double ulp = 0;
};

// One value that the rule rejects.
struct Deviation {
  static constexpr double too_far = std::numeric_limits<double>::infinity();

  // Which of the allowances that take no number would accept it.
  struct Excuses {
    bool signed_zero = false;
    bool subnormals = false;
    bool nonfinite = false;

    bool has_one_in(const Allowances& allowances) const;
    bool operator==(const Excuses&) const = default;
  };

  Excuses excuses{};
  double error = too_far;  // The distance from the true value, if both are finite.
  double ulps = too_far;   // The distance in ulp from the rounded true value.
  Magnitude magnitude{};
  double plausible_ulps = 0;  // The most ulp that rounding could explain in this type.
  bool is_masked = false;     // Its true value is finite, and its row may hold infinities on purpose.

  bool is_allowed_by(const Allowances& allowances) const;
};

// The most that a hint may allow. An error beyond this is more than rounding or convention.
inline constexpr Allowances widest_hint{.abs = 0.01,
                                        .rel = 0.01,
                                        .rounded_mean = true,
                                        .onnx = true,
                                        .signed_zero = true,
                                        .subnormals = true,
                                        .nonfinite = true,
                                        .ulp = 1};

// A summary of any number of deviations, whose own size stays fixed.
class Deviations {
 public:
  Deviations() = default;

  // `granted` is what was already allowed when the values were found wrong.
  explicit Deviations(const Allowances& granted) : granted_(granted) {}

  void add(Deviation deviation);
  void add(const Deviations& other);

  bool empty() const { return groups_.empty(); }

  // The allowances already granted, plus the narrowest that accept twice every error. Empty if that would take too wide
  // a tolerance.
  std::optional<Allowances> hint() const;

  // For the messages from workers. A saved report has only the hint.
  void parts(auto& visit) { visit(granted_, groups_); }

 private:
  // A hint may have one value of `rel` or `ulp` from a fixed list, or neither. Each of those choices is a rung.
  static constexpr std::size_t rungs = 32;

  // Deviations with the same excuses.
  struct Group {
    Deviation::Excuses excuses;
    std::array<double, rungs> errors_beyond{};  // For each rung, the worst error left over by half of its tolerance.
    Magnitude least{Deviation::too_far};
    Magnitude greatest{-1};

    void widen_to(Magnitude magnitude);
    Allowances numbers_at(std::size_t rung) const;
    std::optional<std::size_t> narrowest_rung() const;
  };

  Group& group_of(Deviation::Excuses excuses);

  Allowances granted_{};
  std::vector<Group> groups_;
};

}  // namespace benchjit::driver
