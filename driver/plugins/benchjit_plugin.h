/* The interface through which benchjit checks and times anyone's kernels: `benchjit --backend=./mine.so ...`. */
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
  BENCHJIT_S64,
  BENCHJIT_F8_E5M2,
  BENCHJIT_F8_E4M3,
  BENCHJIT_S4 = 12, /* S4 and U4 are stored two to a byte, the first in the low half. */
  BENCHJIT_U4
} benchjit_type;

typedef enum { BENCHJIT_FORWARD_TRAINING, BENCHJIT_FORWARD_INFERENCE, BENCHJIT_BACKWARD } benchjit_direction;

typedef struct {
  size_t dim;
  int64_t size;
} benchjit_block;

/* In memory, the dimensions are nested as in `order`, and the `blocks` come inside them all. Both lists are outermost
   first. A blocked dimension is padded to a whole number of its blocks. `aBcd16b` is the order 0, 1, 2, 3 with the
   block {1, 16}. */
typedef struct {
  benchjit_type type;
  size_t rank; /* 1 to 8. */
  const int64_t* dims;
  const size_t* order;
  size_t block_count;
  const benchjit_block* blocks;
  size_t bytes; /* With padding. */
  /* For scales, zero points and a post-op's tensors: oneDNN's mask, with a bit for each dimension along which the
     values vary, even one of size 1. For other tensors it is 0. */
  uint32_t mask;
  /* Null unless the tensor is a view, with gaps between its elements. Then it has each dimension's stride in elements,
     there are no blocks, and `bytes` includes the gaps. */
  const int64_t* strides;
} benchjit_tensor;

typedef enum {
  BENCHJIT_DRIVER_PRELU,
  BENCHJIT_DRIVER_ELTWISE,
  BENCHJIT_DRIVER_BINARY,
  BENCHJIT_DRIVER_REORDER,
  BENCHJIT_DRIVER_REDUCTION,
  BENCHJIT_DRIVER_SOFTMAX,
  BENCHJIT_DRIVER_LNORM,
  BENCHJIT_DRIVER_MATMUL
} benchjit_driver_kind;

/* oneDNN's argument numbers, which name a problem's tensors. */
enum {
  BENCHJIT_ARG_SRC = 1,
  BENCHJIT_ARG_SRC1 = 2,
  BENCHJIT_ARG_CONDITION = 3,
  BENCHJIT_ARG_DST = 17,
  BENCHJIT_ARG_WEIGHTS = 33,
  BENCHJIT_ARG_BIAS = 41,
  BENCHJIT_ARG_MEAN = 49,
  BENCHJIT_ARG_VARIANCE = 50,
  BENCHJIT_ARG_SCALE = 51,
  BENCHJIT_ARG_SHIFT = 52,
  BENCHJIT_ARG_DIFF_SRC = 129,
  BENCHJIT_ARG_DIFF_DST = 145,
  BENCHJIT_ARG_DIFF_WEIGHTS = 161,
  BENCHJIT_ARG_DIFF_SCALE = 255,
  BENCHJIT_ARG_DIFF_SHIFT = 256,
  BENCHJIT_ARG_SCALES = 4096,      /* Plus the number of the tensor that they apply to. */
  BENCHJIT_ARG_ZERO_POINTS = 8192, /* The same. */
  BENCHJIT_ARG_POST_OP = 32768     /* Times (the post-op's index + 1), plus SRC1, CONDITION or WEIGHTS. */
};

/* All of a problem's tensors have one rank, with 1 for a dimension that is broadcast or reduced. */
typedef struct {
  int arg;
  int is_output; /* Under a sum post-op, dst is also read. */
  const benchjit_tensor* tensor;
} benchjit_argument;

typedef enum {
  BENCHJIT_POST_OP_SUM,
  BENCHJIT_POST_OP_ELTWISE,
  BENCHJIT_POST_OP_BINARY,
  BENCHJIT_POST_OP_PRELU
} benchjit_post_op_kind;

typedef struct {
  benchjit_post_op_kind kind;
  const char* algorithm; /* For eltwise and binary; spelt as in benchjit_problem. */
  float alpha;           /* Of eltwise. */
  float beta;
  float scale; /* A sum adds scale * (dst - zero_point), with dst read as `type`. */
  int32_t zero_point;
  benchjit_type type;
} benchjit_post_op;

/* The flags of lnorm. Its `arguments` show whether it has statistics, a scale, a shift or gradients. */
enum {
  BENCHJIT_LNORM_GIVEN_STATISTICS = 1, /* --flags=G */
  BENCHJIT_LNORM_RMS = 2               /* --flags=M */
};

/* The problem, and all that it points to, is valid only during `create`. */
typedef struct {
  benchjit_direction direction;
  const benchjit_tensor* src;     /* In PReLU, it also describes dst, diff_dst and diff_src. */
  const benchjit_tensor* weights; /* Also diff_weights. Of the same rank; each dimension is 1 or the source's. */
  int in_place;                   /* dst will be src, or diff_src will be diff_dst. */
  int threads;                    /* The most to use. OpenMP's count is set to this in every call. */
  const char* isa;                /* The highest to use: "sse41", "avx", "avx2", "avx512_core", ... */
  int isa_is_native;              /* No ISA was named, so the kernel may use all that this CPU has. */

  /* Without BENCHJIT_EVERY_DRIVER, every problem is a PReLU, and the fields above describe it fully. With that flag,
     `src` and `weights` are null if the problem has no such argument, and an operation without directions has
     BENCHJIT_FORWARD_INFERENCE. */
  benchjit_driver_kind driver;
  const char* algorithm; /* --alg in lower case: "gelu_erf", "add", "logsoftmax". Empty for a driver without it. */
  float alpha;           /* Of eltwise. */
  float beta;
  float p;        /* Of a reduction's norm. */
  float eps;      /* Of a reduction's norm, and of lnorm. */
  size_t axis;    /* Of softmax and lnorm. */
  uint32_t flags; /* BENCHJIT_LNORM_... */
  size_t argument_count;
  const benchjit_argument* arguments; /* Every tensor, those of scales, zero points and post-ops included. */
  size_t post_op_count;
  const benchjit_post_op* post_ops;
  const benchjit_tensor* dst; /* Backward, it describes diff_dst. */

  /* The rest are for matmul, whose `src` is M by K and `weights` K by N, after any dimensions of a batch. A group of
     their elements may share a scale or a zero point. The last two dimensions of the scales then divide those of the
     tensor. */
  int may_pack_weights;  /* If set (--wtag=any), `set_weights` is timed separately, not in every call. */
  const char* fpmath;    /* What the inputs may be rounded to: "strict", "bf16", "f16", "tf32" or "any". */
  int64_t dynamic_quant; /* If not 0, src may be quantized to s8 in blocks of this many along K. */
} benchjit_problem;

/* The place of an argument in `problem->arguments`, and so in a call's `addresses`; -1 if there is none. */
static inline int benchjit_find_argument(const benchjit_problem* problem, int arg) {
  size_t place;
  for (place = 0; place < problem->argument_count; ++place) {
    if (problem->arguments[place].arg == arg) return (int)place;
  }
  return -1;
}

/* A tensor is aligned only to its element's size, and the scratch not at all. An absent tensor is null. */
typedef struct {
  void* state;
  const void* src;
  const void* weights;
  void* dst;
  const void* diff_dst;
  void* diff_src;
  void* diff_weights;
  void* scratch;
  void* const* addresses; /* One for each of the problem's `arguments`, in their order. */
  void* packed; /* The kernel's `packed_bytes`, aligned to 64: `set_weights` writes them, and `run` reads them. */
} benchjit_call;

/* Zeroed before `create`, which must set `run`. The strings are copied as soon as it returns. */
typedef struct {
  void (*run)(const benchjit_call* call); /* The ABI checks are made on this, so it may be generated code itself. */
  void* state;                            /* Handed back in each call. */
  const char* impl;                       /* The implementation's name, for the report. */
  const char* isa;                        /* The ISA really used, if not the problem's. The audit then uses it. */
  size_t scratch_bytes;
  const void* code; /* Optional: generated instructions, with no data among them, to audit and disassemble. */
  size_t code_bytes;
  /* For a library that packs its weights ahead: called before any `run` on new weights, and timed separately. The
     addresses are final, but only the weights have their values yet. What it writes to an output or the scratch is
     lost. */
  void (*set_weights)(const benchjit_call* call);
  void (*destroy)(void* state);
  /* The size of the memory for packed weights, which each call gets as `packed`. Keep no pointer into it, because
     --cold-cache gives each call another copy. */
  size_t packed_bytes;
} benchjit_kernel;

enum {
  BENCHJIT_EVERY_ISA = 1, /* Create a kernel for each ISA in --isa. Otherwise only for the highest. */
  /* What the check lets through for every kernel of this plugin, as --allow does. The value 2 is unused. */
  BENCHJIT_ALLOW_SIGNED_ZERO = 4,
  BENCHJIT_ALLOW_SUBNORMALS = 8,
  BENCHJIT_ALLOW_NONFINITE = 16,
  BENCHJIT_ALLOW_ULP = 32,    /* As many as `allowed_ulp` says. */
  BENCHJIT_EVERY_DRIVER = 64, /* Offer the problems of all operations, not only PReLU's. */
  BENCHJIT_VIEWS = 128,       /* Also offer problems in which a tensor has `strides`. */
  BENCHJIT_ALLOW_LIST = 256   /* Let through what `allow` lists. */
};

typedef struct {
  uint32_t version; /* BENCHJIT_PLUGIN_VERSION. */
  uint32_t flags;
  size_t overread_bytes; /* How far past a tensor's end a kernel may read; at most 4096. */
  /* Returns null, or the reason for declining the problem, which is then skipped. */
  const char* (*create)(const benchjit_problem* problem, benchjit_kernel* kernel);
  int allowed_ulp;   /* Read only under BENCHJIT_ALLOW_ULP. */
  const char* allow; /* Any value of --allow, such as "abs:8e-7,nonfinite". Read only under BENCHJIT_ALLOW_LIST. */
} benchjit_plugin;

/* The one symbol that a plugin exports. Neither it nor the library's constructors may start threads. */
__attribute__((visibility("default"))) const benchjit_plugin* benchjit_get_plugin(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
