/* Vectors of four doubles, by the extension that GCC and Clang share. */
#ifndef LW_SIMD_H
#define LW_SIMD_H

#include <stdint.h>

typedef double lw_four __attribute__((vector_size(32), aligned(8), may_alias));
typedef uint64_t lw_four_bits __attribute__((vector_size(32), aligned(8)));

#define LW_FOUR(pointer) (*(const lw_four *)(pointer))
#define LW_SET_FOUR(pointer) (*(lw_four *)(pointer))
#define LW_SUM_FOUR(v) (((v)[0] + (v)[1]) + ((v)[2] + (v)[3]))

/* Where the loader can choose, a function is also compiled for processors with
 * fused multiply-add. That needs no compiler flag. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define LW_VECTORISED __attribute__((target_clones("fma", "default")))
#else
#define LW_VECTORISED
#endif

#endif
