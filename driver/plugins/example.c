/* A whole plugin: f32 PReLU, forward and backward, in plain layout with one slope or one for each channel.
     cc -O2 -shared -fPIC example.c -o example.so
     benchjit --prelu --backend=./example.so --dir=FWD_D,BWD_DW 8x16x7x7:1x16x1x1 */
#include <stdlib.h>

#include "benchjit_plugin.h"

typedef struct {
  size_t images;
  size_t channels;
  size_t pixels;
} shape;

static void forward(const benchjit_call* call) {
  const shape* size = call->state;
  const float* x = call->src;
  const float* w = call->weights;
  float* y = call->dst;
  for (size_t row = 0; row < size->images * size->channels; ++row) {
    const float slope = w[row % size->channels];
    for (size_t i = row * size->pixels; i < (row + 1) * size->pixels; ++i) y[i] = x[i] > 0 ? x[i] : slope * x[i];
  }
}

static void backward(const benchjit_call* call) {
  const shape* size = call->state;
  const float* x = call->src;
  const float* w = call->weights;
  const float* dy = call->diff_dst;
  float* dx = call->diff_src;
  float* dw = call->diff_weights;
  for (size_t channel = 0; channel < size->channels; ++channel) {
    double sum = 0;
    for (size_t image = 0; image < size->images; ++image) {
      const size_t start = (image * size->channels + channel) * size->pixels;
      for (size_t i = start; i < start + size->pixels; ++i) {
        sum += x[i] > 0 ? 0 : (double)x[i] * dy[i];
        dx[i] = x[i] > 0 ? dy[i] : w[channel] * dy[i];
      }
    }
    dw[channel] = (float)sum;
  }
}

static int is_plain_f32(const benchjit_tensor* tensor) {
  for (size_t i = 0; i < tensor->rank; ++i) {
    if (tensor->order[i] != i) return 0;
  }
  return tensor->type == BENCHJIT_F32 && tensor->block_count == 0;
}

static const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  const benchjit_tensor* src = problem->src;
  if (!is_plain_f32(src) || !is_plain_f32(problem->weights)) return "the example takes f32 in abx only";

  shape size = {1, 1, 1};
  for (size_t i = 0; i < src->rank; ++i) {
    const size_t dim = (size_t)src->dims[i];
    if (problem->weights->dims[i] == 1) {
      size.pixels *= dim;
    } else if (i == 1) {
      size = (shape){size.pixels, dim, 1};
    } else {
      return "the example takes one slope, or one for each channel";
    }
  }

  shape* state = malloc(sizeof *state);
  if (state == NULL) return "out of memory";
  *state = size;
  kernel->state = state;
  kernel->destroy = free;
  kernel->run = problem->direction == BENCHJIT_BACKWARD ? backward : forward;
  kernel->impl = "example:scalar";
  return NULL;
}

const benchjit_plugin* benchjit_get_plugin(void) {
  static const benchjit_plugin plugin = {.version = BENCHJIT_PLUGIN_VERSION, .create = create};
  return &plugin;
}
