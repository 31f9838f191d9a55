/* Plain C functions, in the forms that runtimes export. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void softmax(int cols, float* y, const float* x) {
  float maximum = -INFINITY;
  double sum = 0;
  for (int i = 0; i < cols; ++i) maximum = fmaxf(maximum, x[i]);
  for (int i = 0; i < cols; ++i) sum += exp((double)x[i] - maximum);
  for (int i = 0; i < cols; ++i) y[i] = (float)(exp((double)x[i] - maximum) / sum);
}

void rms_norm(float* y, const float* x, const float* scale, size_t cols, float eps) {
  double squares = 0;
  for (size_t i = 0; i < cols; ++i) squares += (double)x[i] * x[i];
  const double factor = 1 / sqrt(squares / (double)cols + eps);
  for (size_t i = 0; i < cols; ++i) y[i] = (float)(x[i] * factor * scale[i]);
}

void widen(const int8_t* x, float* y, int64_t n) {
  for (int64_t i = 0; i < n; ++i) y[i] = x[i];
}

void dequantize(const int8_t* x, float* y, const float* scale, int cols) {
  for (int i = 0; i < cols; ++i) y[i] = (float)x[i] * *scale;
}

float sum(const float* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total += x[i];
  return (float)total;
}

int8_t greatest(const int8_t* x, int n) {
  int8_t most = INT8_MIN;
  for (int i = 0; i < n; ++i) most = x[i] > most ? x[i] : most;
  return most;
}

void add_bias(float* y, const float* x, const float* bias, int rows, int cols) {
  for (int i = 0; i < rows * cols; ++i) y[i] = x[i] + bias[i % cols];
}

void leaky_relu_in_place(float* y, size_t n, float alpha) {
  for (size_t i = 0; i < n; ++i) y[i] = y[i] > 0 ? y[i] : alpha * y[i];
}

void relu_gradient(float* dx, const float* dy, const float* x, size_t n) {
  for (size_t i = 0; i < n; ++i) dx[i] = dy[i] * (x[i] > 0 ? 1.0F : 0.0F);
}

/* Its last arguments of each sort are passed on the stack. */
void crowded(int a, float f1, float f2, float f3, float f4, float f5, float f6, float f7, float f8, long b, void* c,
             int d, int e, int f, float f9, float* y, float f10, const float* x, int cols) {
  if (a != -1 || b != 1L << 40 || c != NULL || d + e + f != 12) abort();
  if (f1 + f2 + f3 + f4 + f5 + f6 + f7 + f8 != 4 || f9 != 1e-5F || f10 != -2.5F) abort();
  for (int i = 0; i < cols; ++i) y[i] = fabsf(x[i]);
}

void overruns(float* y, const float* x, int cols) {
  for (int i = 0; i <= cols; ++i) y[i] = fabsf(x[i]);
}

__asm__(".globl clobbers\n.type clobbers, @function\nclobbers: xor %ebx, %ebx\nret");
__asm__(".globl writes_above\n.type writes_above, @function\nwrites_above: movq $0, 64(%rsp)\nret");
