/* Vectors of four doubles, by the extension that GCC and Clang share. */
#pragma once

#include <stdint.h>

typedef double lw_four __attribute__((vector_size(32), aligned(8), may_alias));
typedef uint64_t lw_four_bits __attribute__((vector_size(32), aligned(8)));

#define LW_FOUR(pointer) (*(const lw_four *)(pointer))
#define LW_SET_FOUR(pointer) (*(lw_four *)(pointer))
#define LW_SUM_FOUR(v) (((v)[0] + (v)[1]) + ((v)[2] + (v)[3]))

/* Where the loader can choose, a function is also compiled for processors with
 * fused multiply-add. That needs no compiler flag. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(__clang__)
#define LW_VECTORISED
#elif __GNUC__ >= 12
#define LW_VECTORISED                                                          \
  __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define LW_VECTORISED __attribute__((target_clones("fma", "default")))
#endif

/* For helpers that must be compiled as part of such a function. They take
 * vectors by address, as the two versions pass them differently. */
#define LW_INLINE __attribute__((always_inline)) static inline

/* x = exp(x), for x <= 0; or 0 below `least`, which is at least -700.
 * exp(x) = 2^k exp(r), with |r| <= log(2) / 2 and Taylor's series for exp(r).
 * Adding `magic` rounds k, and leaves it in the low bits. It is read back
 * through those bits, since a compiler that may reassociate would cancel
 * `magic` against itself. */
LW_INLINE void lw_exp_four(lw_four *x, double least) {
  const double magic = 6755399441055744.0;
  const lw_four shifted = *x * 1.4426950408889634 + magic,
                k = (lw_four)((lw_four_bits)shifted + 1) - (magic + 1);
  const lw_four r = *x - k * 0.6931471803691238 - k * 1.9082149292705877e-10,
                r2 = r * r;
  const lw_four even =
      1 + r2 * (1.0 / 2 +
                r2 * (1.0 / 24 +
                      r2 * (1.0 / 720 + r2 * (1.0 / 40320 +
                                              r2 * (1.0 / 3628800 +
                                                    r2 * (1.0 / 479001600))))));
  const lw_four odd =
      1 +
      r2 * (1.0 / 6 + r2 * (1.0 / 120 +
                            r2 * (1.0 / 5040 + r2 * (1.0 / 362880 +
                                                     r2 * (1.0 / 39916800)))));
  const lw_four_bits bits =
      (lw_four_bits)(even + r * odd) + ((lw_four_bits)shifted << 52);
  *x = (lw_four)(bits & (lw_four_bits)(*x > least));
}

/* x = 1 / sqrt(x), for a positive normal x. Halving the bits gives it within
 * 4%, and each of Newton's steps doubles the digits. */
LW_INLINE void lw_inverse_root_four(lw_four *x) {
  const lw_four half = *x / 2;
  lw_four y = (lw_four)(UINT64_C(0x5FE6EB50C7B537A9) - ((lw_four_bits)*x >> 1));
  y *= 1.5 - half * y * y;
  y *= 1.5 - half * y * y;
  y *= 1.5 - half * y * y;
  *x = y * (1.5 - half * y * y);
}
