// How a kernel's values depart from what the rule accepts, and the narrowest allowances that cover them: a hint.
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

  // The allowances without a number that would each let it through.
  struct Excuses {
    bool signed_zero = false;
    bool subnormals = false;
    bool nonfinite = false;

    bool has_one_in(const Allowances& allowances) const;
    bool operator==(const Excuses&) const = default;
  };

  Excuses excuses{};
  double error = too_far;  // From the true value, where both are finite.
  double ulps = too_far;   // From the true value rounded.
  Magnitude magnitude{};
  double plausible_ulps = 0;  // More are no matter of rounding in its type.
  bool is_masked = false;     // Its true value is finite, and its row may hold infinities on purpose.

  bool is_allowed_by(const Allowances& allowances) const;
};

// Beyond these, an error is no matter of rounding or convention.
inline constexpr Allowances widest_hint{.abs = 0.01,
                                        .rel = 0.01,
                                        .rounded_mean = true,
                                        .onnx = true,
                                        .signed_zero = true,
                                        .subnormals = true,
                                        .nonfinite = true,
                                        .ulp = 1};

// A summary of any number of them, of a fixed size.
class Deviations {
 public:
  Deviations() = default;

  // Of values that are wrong in spite of these allowances.
  explicit Deviations(const Allowances& granted) : granted_(granted) {}

  void add(Deviation deviation);
  void add(const Deviations& other);

  bool empty() const { return groups_.empty(); }

  // What was granted, and the narrowest of modest allowances that cover them all twice over, if any do.
  std::optional<Allowances> hint() const;

  // For the wire. A report has only the hint.
  void parts(auto& visit) { visit(granted_, groups_); }

 private:
  // A hint has one of this many values of `rel` or of `ulp`, or neither.
  static constexpr std::size_t rungs = 32;

  // Deviations with the same excuses.
  struct Group {
    Deviation::Excuses excuses;
    std::array<double, rungs> errors_beyond{};  // For each rung, the `abs` that half of it leaves to be covered.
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
