/* Sound kernels as people write them, each with a broken twin that a macro selects. They take plain f32 tensors. */
#include <math.h>
#include <stdint.h>

#include "benchjit_plugin.h"

static struct {
  size_t count;
  size_t length; /* Of a row. */
  float eps;
  int zero_point; /* Its place among the arguments. */
} shape;

static float variance_of(const float* x, float mean) {
  double sum = 0;
#ifdef ONE_PASS
  for (size_t i = 0; i < shape.length; ++i) sum += x[i] * x[i];
  return (float)(sum / (double)shape.length) - mean * mean;
#else
  for (size_t i = 0; i < shape.length; ++i) sum += (x[i] - mean) * (x[i] - mean);
  return (float)(sum / (double)shape.length);
#endif
}

static void lnorm(const benchjit_call* call) {
  for (size_t start = 0; start < shape.count; start += shape.length) {
    const float* x = (const float*)call->src + start;
    double sum = 0;
    for (size_t i = 0; i < shape.length; ++i) sum += x[i];
    const float mean = (float)(sum / (double)shape.length);
    const float factor = 1 / sqrtf(variance_of(x, mean) + shape.eps);
    for (size_t i = 0; i < shape.length; ++i) ((float*)call->dst)[start + i] = (x[i] - mean) * factor;
  }
}

static void softmax(const benchjit_call* call) {
  for (size_t start = 0; start < shape.count; start += shape.length) {
    const float* x = (const float*)call->src + start;
    float maximum = -INFINITY;
    float sum = 0;
#ifdef NAN_WHEN_MASKED
    /* In one pass, which takes infinity from infinity where a row begins with a masked entry. */
    for (size_t i = 0; i < shape.length; ++i) {
      const float greater = fmaxf(maximum, x[i]);
      sum = sum * expf(maximum - greater) + expf(x[i] - greater);
      maximum = greater;
    }
#else
    for (size_t i = 0; i < shape.length; ++i) maximum = fmaxf(maximum, x[i]);
    for (size_t i = 0; i < shape.length; ++i) sum += expf(x[i] - maximum);
#endif
    for (size_t i = 0; i < shape.length; ++i) ((float*)call->dst)[start + i] = expf(x[i] - maximum) / sum;
  }
}

static void gelu(const benchjit_call* call) {
  for (size_t i = 0; i < shape.count; ++i) {
    const float x = ((const float*)call->src)[i];
    const float inner = 0.7978846F * (x + 0.044715F * x * x * x);
#ifdef OVERFLOWS
    const float tangent = (expf(2 * inner) - 1) / (expf(2 * inner) + 1);
#else
    const float tangent = tanhf(inner);
#endif
    ((float*)call->dst)[i] = 0.5F * x * (1 + tangent);
  }
}

#ifndef ROUND
#define ROUND nearbyintf
#endif

static void quantize(const benchjit_call* call) {
  const int32_t zero_point = *(const int32_t*)call->addresses[shape.zero_point];
  for (size_t i = 0; i < shape.count; ++i) {
    const float shifted = ROUND(((const float*)call->src)[i]) + (float)zero_point;
    ((uint8_t*)call->dst)[i] = (uint8_t)fminf(fmaxf(shifted, 0), 255);
  }
}

static const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  shape.count = problem->src->bytes / sizeof(float);
  shape.length = (size_t)problem->src->dims[problem->src->rank - 1];
  shape.eps = problem->eps;
  shape.zero_point = benchjit_find_argument(problem, BENCHJIT_ARG_ZERO_POINTS + BENCHJIT_ARG_DST);
  if (problem->driver == BENCHJIT_DRIVER_LNORM) kernel->run = lnorm;
  if (problem->driver == BENCHJIT_DRIVER_SOFTMAX) kernel->run = softmax;
  if (problem->driver == BENCHJIT_DRIVER_ELTWISE) kernel->run = gelu;
  if (problem->driver == BENCHJIT_DRIVER_REORDER) kernel->run = quantize;
  return NULL;
}

#ifndef ALLOW
#define ALLOW NULL
#endif

const benchjit_plugin* benchjit_get_plugin(void) {
  static const benchjit_plugin plugin = {.version = BENCHJIT_PLUGIN_VERSION,
                                         .flags = BENCHJIT_EVERY_DRIVER | BENCHJIT_ALLOW_LIST,
                                         .create = create,
                                         .allow = ALLOW};
  return &plugin;
}
