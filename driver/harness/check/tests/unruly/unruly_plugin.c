/* An f32 PReLU that computes the right values, but behaves in the way that the variable FLAW names. It takes plain
   layouts with one slope, and is built against the header of release 0.1.0, which must never be edited. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xmmintrin.h>

#include "released_plugin.h"

#ifndef FLAW
#define FLAW getenv("FLAW")
#endif

static const char* flaw = "";

static int has(const char* name) { return strcmp(flaw, name) == 0; }

/* The N of `name:N`, or -1. */
static long number_after(const char* name) {
  return strncmp(flaw, name, strlen(name)) == 0 ? strtol(flaw + strlen(name), NULL, 10) : -1;
}

typedef struct {
  size_t count;
  long calls;
} state;

static void prelu(const benchjit_call* call, size_t count) {
  const float* x = call->src;
  const float slope = *(const float*)call->weights;
  float* y = call->dst;
  for (size_t i = 0; i < count; ++i) y[i] = x[i] > 0 ? x[i] : slope * x[i];
}

static __attribute__((noinline)) void read_wildly(void) { __asm__ volatile("movabs 0x123456789000, %%eax" ::: "eax"); }

static __attribute__((noinline)) void use_avx(void) { __asm__ volatile("vxorps %%xmm1, %%xmm1, %%xmm1" ::: "xmm1"); }

static void* crash_soon(void* unused) {
  usleep(3000);
  abort();
  return unused;
}

static void* do_nothing(void* unused) { return unused; }

static void print_affinities(void) {
#pragma omp parallel
  {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    printf("thread %d of %d may use %d CPUs\n", omp_get_thread_num(), omp_get_num_threads(), CPU_COUNT(&allowed));
  }
}

/* Each thread adds its half to one element, without a lock. */
static void race(float* y) {
  volatile long total = 0;
#pragma omp parallel for
  for (int i = 0; i < 4000; ++i) total = total + 1;
  if (total != 4000) *y = 12345;
}

static void misuse_threads(const benchjit_call* call) {
  pthread_t thread;
  if (has("prints_affinities")) print_affinities();
  if (has("races")) race(call->dst);
  if (has("joins_a_thread") && pthread_create(&thread, NULL, do_nothing, NULL) == 0) pthread_join(thread, NULL);
  if (has("crashes_on_its_own_thread") && ((state*)call->state)->calls == 1)
    pthread_create(&thread, NULL, crash_soon, NULL);
  if (has("leaves_a_worker_flushing")) {
#pragma omp parallel
    if (omp_get_thread_num() == 1) _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  }
}

static void run(const benchjit_call* call) {
  state* own = call->state;
  ++own->calls;
  if (has("tires") && own->calls > 200) return;
  const int is_misaligned = number_after("wrong_with_src_at:") == (long)((uintptr_t)call->src % 64) ||
                            number_after("wrong_with_dst_at:") == (long)((uintptr_t)call->dst % 64);
  if (is_misaligned) return;
  const long rounds = number_after("dawdles_on:") == (long)own->count ? 3 : 1;
  for (long round = 0; round < rounds; ++round) prelu(call, own->count);
  if (has("loses_the_sign_of_zero")) {
    for (size_t i = 0; i < own->count; ++i) ((float*)call->dst)[i] += 0.0F;
  }
  if (has("copies_with_the_c_library")) memmove(call->scratch, call->src, own->count * sizeof(float));
  if (has("uses_avx_last")) use_avx();
  if (has("reads_wildly")) read_wildly();
  if (has("exits")) exit(0);
  misuse_threads(call);
}

static const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  const size_t count = problem->src->bytes / sizeof(float);
  if (problem->direction == BENCHJIT_BACKWARD || problem->src->type != BENCHJIT_F32) return "forward f32 only";
  if (problem->src->block_count != 0 || problem->weights->type != BENCHJIT_F32) return "not these tensors";
  if (problem->weights->bytes != sizeof(float) || number_after("declines:") == (long)count) return "not this shape";
  state* own = calloc(1, sizeof *own);
  own->count = count;
  kernel->state = own;
  kernel->destroy = free;
  kernel->run = run;
  kernel->impl = "unruly";
  kernel->scratch_bytes = has("wants_all_memory") ? SIZE_MAX : problem->src->bytes;
  if (has("wants_too_much_memory")) kernel->scratch_bytes = (size_t)1 << 46;
  return NULL;
}

static __attribute__((constructor)) void load(void) {
  const char* const name = FLAW;
  if (name != NULL) flaw = name;
  if (has("exits_as_it_loads")) {
    fputs("no licence\n", stderr);
    exit(0);
  }
  if (has("crashes_as_it_loads")) read_wildly();
  while (has("hangs_as_it_loads")) sleep(1);
}

/* The table ends at an unmapped page, so reading a field that was added later faults. */
const benchjit_plugin* benchjit_get_plugin(void) {
  const size_t page = 4096;
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + page, page, PROT_NONE);
  benchjit_plugin* table = (benchjit_plugin*)(pages + page) - 1;
  *table = (benchjit_plugin){BENCHJIT_PLUGIN_VERSION, has("sets_the_exact_flag") ? BENCHJIT_EXACT : 0, 0, create};
  return table;
}
