/* Plain functions for functions_test.py: right ones in every signature, and others with one fault each. */
#include <immintrin.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

const float not_a_function = 1;

void square_array(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; ++i) y[i] = x[i] * x[i];
}
float square_scalar(float x) { return x * x; }
__m128 square_xmm(__m128 x) { return x * x; }
__attribute__((target("avx"))) __m256 square_ymm(__m256 x) { return x * x; }
__attribute__((target("avx512f"))) __m512 square_zmm(__m512 x) { return x * x; }

void abs_bf16(const uint16_t* x, uint16_t* y, size_t n) {
  for (size_t i = 0; i < n; ++i) y[i] = x[i] & 0x7fff;
}
void abs_bf16_wrong_once(const uint16_t* x, uint16_t* y, size_t n) {
  for (size_t i = 0; i < n; ++i) y[i] = x[i] == 0xc321 ? x[i] : x[i] & 0x7fff;
}

/* all/512 meets this input, and ordinary data doesn't. */
#define RARE 0x1.2344p-40f
float wrong_once(float x) { return x == RARE ? 0 : x * x; }
float crashes_once(float x) {
  if (x == RARE) __builtin_trap();
  return x * x;
}

void writes_one_more(const float* x, float* y, size_t n) {
  square_array(x, y, n);
  y[n] = 0;
}
__attribute__((naked)) void spoils_rbx(void) { __asm__("mulss %xmm0, %xmm0; xor %ebx, %ebx; ret"); }
__attribute__((target("avx"))) float needs_avx(float x) { return x * x; }

double cube(double x) { return x * x * x; }
float cube_rounded(float x) { return (float)cube(x); }
float cube_six_ulp_off(float x) {
  const float y = cube_rounded(x);
  return x > 1 && x < 2 ? y + ldexpf(6, ilogbf(y) - 23) : y;
}
