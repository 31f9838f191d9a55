// The kinds of data that kernels are checked on, and a kernel's errors on each.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "driver/model/saved.hpp"

namespace benchjit::driver {

enum class Data : std::uint8_t {
  ordinary,        // Moderate sizes, with every significant bit in use.
  special_values,  // Any bits, with zeros, infinities, NaN, subnormals and each type's limits.
  wide,            // Finite values of many sizes, among them rounding ties.
  small_numbers,   // Small whole numbers, which are often equal.
  negative,        // Only negative values.
  special_rows,    // Ordinary, except for some rows, each of which is of another kind.
  peaks,           // Ordinary, with one outstanding element in each row.
  lone_terms,      // Very few elements in each row affect the result, and the others are neutral.
  masked,          // With entries that are masked out, as in attention.
  cancelling,      // Terms whose sums are small and exact.
  large_mean,      // A row that lies far from zero.
  constant,        // A row of one value.
  small_spread,    // A row whose values lie very near zero.
  large_values,    // A row whose squares or sums a narrow type can't hold.
  rounded,         // Ordinary, with more bits than a kernel is asked to keep.
  given,           // The user's own.
};

struct DataName {
  std::string_view name;    // In a report.
  std::string_view phrase;  // In a sentence.
};

// In the order of Data.
inline constexpr std::array<DataName, 16> data_names{{
    {"ordinary", "ordinary data"},
    {"special values", "special values"},
    {"wide range", "values of all sizes"},
    {"small integers", "small integers"},
    {"negative", "negative values"},
    {"special rows", "a mix of special rows"},
    {"peaks", "rows with a peak"},
    {"lone terms", "rows with a lone term"},
    {"masked", "masked rows"},
    {"cancelling", "terms that cancel"},
    {"large mean", "rows with a large mean"},
    {"constant", "constant rows"},
    {"small spread", "rows of tiny values"},
    {"large values", "rows of large values"},
    {"rounded", "values that may be rounded"},
    {"given", "the given inputs"},
}};

// A kernel's errors on one kind of data. The maxima cover the wrong values that are finite. If none is wrong, they
// cover a sample of the right ones.
struct DataErrors {
  std::string data;
  std::uint64_t wrong = 0;
  std::uint64_t nan = 0;      // How many of the wrong values are NaN.
  std::uint64_t excused = 0;  // How many an allowance excused, whatever their value.
  double max_abs = 0;
  double max_rel = 0;
  double max_ulp = 0;

  void add(const DataErrors& more);

  static void members(auto member) {
    member("data", &DataErrors::data, Saved::required);
    member("wrong", &DataErrors::wrong, Saved::always);
    member("nan", &DataErrors::nan, Saved::unless_default);
    member("excused", &DataErrors::excused, Saved::unless_default);
    member("max_abs", &DataErrors::max_abs, Saved::always);
    member("max_rel", &DataErrors::max_rel, Saved::always);
    member("max_ulp", &DataErrors::max_ulp, Saved::always);
  }
};

// Adds to the entry for the same kind of data, or appends a new one.
void add_errors(std::vector<DataErrors>& all, const DataErrors& more);

}  // namespace benchjit::driver
