/* The interface through which benchjit checks and times anyone's PReLU: `benchjit --backend=./mine.so ...`. */
#ifndef BENCHJIT_PLUGIN_H
#define BENCHJIT_PLUGIN_H

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions only add fields, at the ends of these structures. */
#define BENCHJIT_PLUGIN_VERSION 1

typedef enum {
  BENCHJIT_F32,
  BENCHJIT_BF16,
  BENCHJIT_F16,
  BENCHJIT_S32,
  BENCHJIT_S8,
  BENCHJIT_U8,
  BENCHJIT_F64,
  BENCHJIT_S64
} benchjit_type;

typedef enum { BENCHJIT_FORWARD_TRAINING, BENCHJIT_FORWARD_INFERENCE, BENCHJIT_BACKWARD } benchjit_direction;

typedef struct {
  size_t dim;
  int64_t size;
} benchjit_block;

/* In memory, the dimensions lie in `order` and then come the `blocks`, both outermost first. A blocked dimension is
   padded to a whole number of its blocks. `aBcd16b` is the order 0, 1, 2, 3 with the block {1, 16}. */
typedef struct {
  benchjit_type type;
  size_t rank; /* 1 to 8. */
  const int64_t* dims;
  const size_t* order;
  size_t block_count;
  const benchjit_block* blocks;
  size_t bytes; /* With padding. */
} benchjit_tensor;

/* Valid during `create` alone. */
typedef struct {
  benchjit_direction direction;
  const benchjit_tensor* src;     /* Also describes dst, diff_dst and diff_src. */
  const benchjit_tensor* weights; /* Also diff_weights. Of the same rank; each dimension is 1 or the source's. */
  int in_place;                   /* dst will be src, or diff_src will be diff_dst. */
  int threads;                    /* The most to use. OpenMP's count is set to this in every call. */
  const char* isa;                /* The highest to use: "sse41", "avx", "avx2", "avx512_core", ... */
  int isa_is_native;              /* It is the best that benchjit knows on this CPU, so more is fair to use. */
} benchjit_problem;

/* A tensor is aligned only as its element is, and the scratch not at all. What the direction lacks is null. */
typedef struct {
  void* state;
  const void* src;
  const void* weights;
  void* dst;
  const void* diff_dst;
  void* diff_src;
  void* diff_weights;
  void* scratch;
} benchjit_call;

/* Zeroed before `create`, which must set `run`. The strings are copied as soon as it returns. */
typedef struct {
  void (*run)(const benchjit_call* call); /* The ABI checks are made on this, so it may be generated code itself. */
  void* state;                            /* Handed back in each call. */
  const char* impl;                       /* The implementation's name, for the report. */
  const char* isa;                        /* The ISA really used, if it isn't the problem's. */
  size_t scratch_bytes;
  const void* code; /* Instructions, without data, to audit against the problem's ISA and to disassemble. */
  size_t code_bytes;
  /* For a library that packs its weights ahead: called, off the clock, before any `run` on new weights. */
  void (*set_weights)(const benchjit_call* call);
  void (*destroy)(void* state);
} benchjit_kernel;

enum {
  BENCHJIT_EVERY_ISA = 1, /* Create a kernel for each ISA in --isa. Otherwise a process sees one, the highest. */
  BENCHJIT_EXACT = 2      /* Make --check=exact the default. */
};

typedef struct {
  uint32_t version; /* BENCHJIT_PLUGIN_VERSION. */
  uint32_t flags;
  size_t overread_bytes; /* How far past a tensor's end a kernel may read; at most 4096. */
  /* Returns null, or the reason for declining the problem, which is then skipped. */
  const char* (*create)(const benchjit_problem* problem, benchjit_kernel* kernel);
} benchjit_plugin;

/* The one symbol that a plugin exports. Neither it nor the library's constructors may start threads. */
__attribute__((visibility("default"))) const benchjit_plugin* benchjit_get_plugin(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
