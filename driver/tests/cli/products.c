/* Products of two matrices: a plugin whose way of summing, sound or not, is named by WAY, and two plain functions. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchjit_plugin.h"

static const char* const ways[] = {"in_order",  "in_blocks",     "quantized",      "lost_term", "saturated_pairs",
                                   "tf32",      "next_scale",    "swapped_halves", "bf16_sum",  "next_block_scale",
                                   "truncated", "counts_packing"};
enum {
  IN_ORDER,
  IN_BLOCKS,
  QUANTIZED,
  LOST_TERM,
  SATURATED_PAIRS,
  TF32,
  NEXT_SCALE,
  SWAPPED_HALVES,
  BF16_SUM,
  NEXT_BLOCK_SCALE,
  TRUNCATED,
  COUNTS_PACKING
};

static struct {
  int way;
  long lost, m, n, k, k_step, n_step, groups, block;
  benchjit_type src, weights, dst;
  int scales;
  long packings, runs;
} p;

static float load(benchjit_type type, const void* tensor, long place) {
  if (type == BENCHJIT_F32) return ((const float*)tensor)[place];
  if (type == BENCHJIT_S8) return ((const int8_t*)tensor)[place];
  if (type == BENCHJIT_U8) return ((const uint8_t*)tensor)[place];
  const int is_high = (int)(place % 2) != (p.way == SWAPPED_HALVES);
  const int half = ((const uint8_t*)tensor)[place / 2] >> (4 * is_high) & 15;
  return (float)(type == BENCHJIT_S4 && half > 7 ? half - 16 : half);
}

static float rounded(float value, int lost_bits) {
  uint32_t bits;
  if (isnan(value)) return value;
  memcpy(&bits, &value, sizeof bits);
  bits = (bits + (1U << (lost_bits - 1))) >> lost_bits << lost_bits;
  memcpy(&value, &bits, sizeof bits);
  return value;
}

static float x_at(const benchjit_call* call, long m, long k) {
  const float x = load(p.src, call->src, m * p.k + k);
  return p.way == TF32 ? rounded(x, 13) : x;
}

static float w_at(const benchjit_call* call, long k, long n) {
  const float w = load(p.weights, call->weights, k * p.k_step + n * p.n_step);
  if (p.scales < 0) return w;
  const long group = (k / (p.k / p.groups) + (p.way == NEXT_SCALE && k == p.k - 1 ? p.groups - 1 : 0)) % p.groups;
  return w * ((const float*)call->addresses[p.scales])[group * p.n + n];
}

static float step_of(const benchjit_call* call, long m, long first) {
  float largest = 0;
  for (long k = first; k < first + p.block; ++k) largest = fmaxf(largest, fabsf(x_at(call, m, k)));
  return largest / 127;
}

/* The slack keeps a block's largest value, and others that are already whole, as they are. */
static float whole(float value) { return p.way == TRUNCATED ? truncf(value * 1.00001F) : rintf(value); }

static float quantized_block(const benchjit_call* call, long m, long n, long first) {
  const float step = step_of(call, m, first);
  float sum = 0;
  for (long k = first; k < first + p.block; ++k) {
    if (k != p.lost) sum += (step == 0 ? 0 : whole(x_at(call, m, k) / step)) * w_at(call, k, n);
  }
  return sum * (p.way == NEXT_BLOCK_SCALE ? step_of(call, m, (first + p.block) % p.k) : step);
}

static double integer_sum(const benchjit_call* call, long m, long n) {
  double sum = 0;
  for (long first = 0; first < p.k; first += 2) {
    double pair = 0;
    for (long k = first; k < first + 2 && k < p.k; ++k) pair += k == p.lost ? 0 : x_at(call, m, k) * w_at(call, k, n);
    sum += p.way == SATURATED_PAIRS ? fmax(fmin(pair, 32767), -32768) : pair;
  }
  return sum;
}

static float float_sum(const benchjit_call* call, long m, long n) {
  const long block = p.block != 0 ? p.block : (p.way == IN_BLOCKS ? 48 : 1);
  float sum = 0;
  for (long first = 0; first < p.k; first += block) {
    float part = p.block != 0 ? quantized_block(call, m, n, first) : 0;
    for (long k = first; p.block == 0 && k < first + block && k < p.k; ++k) {
      if (k != p.lost) part += x_at(call, m, k) * w_at(call, k, n);
    }
    sum = p.way == BF16_SUM ? rounded(sum + part, 16) : sum + part;
  }
  return sum;
}

static void run(const benchjit_call* call) {
  ++p.runs;
  for (long place = 0; place < p.m * p.n; ++place) {
    const long m = place / p.n;
    const long n = place % p.n;
    const double sum = p.src == BENCHJIT_F32 || p.scales >= 0 ? float_sum(call, m, n) : integer_sum(call, m, n);
    if (p.dst == BENCHJIT_F32) ((float*)call->dst)[place] = (float)sum;
    if (p.dst == BENCHJIT_S32) ((int32_t*)call->dst)[place] = (int32_t)(int64_t)sum;
    if (p.dst == BENCHJIT_S8) ((int8_t*)call->dst)[place] = (int8_t)(isnan(sum) ? 0 : rint(fmax(fmin(sum, 127), -128)));
  }
}

static void set_weights(const benchjit_call* call) {
  (void)call;
  ++p.packings;
}

static void destroy(void* state) {
  (void)state;
  if (p.way == COUNTS_PACKING) fprintf(stderr, "calls without packing: %ld\n", p.runs - p.packings);
}

static const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  static char impl[64];
  if (problem->driver != BENCHJIT_DRIVER_MATMUL || problem->src->rank != 2) return "two matrices only";
  memset(&p, 0, sizeof p);
  while (strcmp(ways[p.way], getenv("WAY")) != 0) ++p.way;
  p.m = problem->src->dims[0];
  p.k = problem->src->dims[1];
  p.n = problem->weights->dims[1];
  p.lost = p.way == LOST_TERM ? atol(getenv("LOST")) : -1;
  p.k_step = problem->weights->order[0] == 0 ? p.n : 1;
  p.n_step = problem->weights->order[0] == 0 ? 1 : p.k;
  p.src = problem->src->type;
  p.weights = problem->weights->type;
  p.dst = problem->dst->type;
  p.block = p.way == QUANTIZED ? 32 : (p.way == IN_ORDER ? 0 : problem->dynamic_quant);
  p.scales = benchjit_find_argument(problem, BENCHJIT_ARG_SCALES + BENCHJIT_ARG_WEIGHTS);
  if (p.scales >= 0) p.groups = problem->arguments[p.scales].tensor->dims[0];
  snprintf(impl, sizeof impl, "%d %s %ld", problem->may_pack_weights, problem->fpmath, (long)problem->dynamic_quant);
  kernel->impl = impl;
  kernel->run = run;
  kernel->set_weights = p.way == COUNTS_PACKING ? set_weights : NULL;
  kernel->destroy = destroy;
  return NULL;
}

const benchjit_plugin* benchjit_get_plugin(void) {
  static const benchjit_plugin plugin = {BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER, 0, create, 0, NULL};
  return &plugin;
}

/* The weights are N rows of K. */
void gemm(const float* src, const float* weights, float* dst, int m, int n, int k) {
  for (int place = 0; place < m * n; ++place) {
    dst[place] = 0;
    for (int i = 0; i < k; ++i) dst[place] += src[place / n * k + i] * weights[place % n * k + i];
  }
}

/* The weights are K rows of N in u4, with a scale for each 32 along K. */
void dense_layer(const float* src, const uint8_t* weights, const float* scales, const float* bias, float* dst, int m,
                 int n, int k) {
  for (int place = 0; place < m * n; ++place) {
    const int column = place % n;
    dst[place] = bias[column];
    for (int i = 0; i < k; ++i) {
      dst[place] += src[place / n * k + i] * (load(BENCHJIT_U4, weights, i * n + column) * scales[i / 32 * n + column]);
    }
  }
}
