// MPFR's numbers, as values with operators.
#pragma once

#include <mpfr.h>

namespace benchjit::reference {

// Enough bits for 1 + erf(x) and its difference quotient far out in the tails.
class Big {
 public:
  Big(double value = 0) {
    mpfr_init2(value_, 448);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Big(const Big& other) : Big() { mpfr_set(value_, other.value_, MPFR_RNDN); }
  Big& operator=(Big other) {
    mpfr_swap(value_, other.value_);
    return *this;
  }
  ~Big() { mpfr_clear(value_); }

  double rounded() const { return mpfr_get_d(value_, MPFR_RNDN); }

  Big of(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) const {
    Big result;
    function(result.value_, value_, MPFR_RNDN);
    return result;
  }

  Big with(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t), const Big& other) const {
    Big result;
    function(result.value_, value_, other.value_, MPFR_RNDN);
    return result;
  }

  friend Big operator+(const Big& a, const Big& b) { return a.with(mpfr_add, b); }
  friend Big operator-(const Big& a, const Big& b) { return a.with(mpfr_sub, b); }
  friend Big operator*(const Big& a, const Big& b) { return a.with(mpfr_mul, b); }
  friend Big operator/(const Big& a, const Big& b) { return a.with(mpfr_div, b); }

 private:
  mpfr_t value_;
};

}  // namespace benchjit::reference
