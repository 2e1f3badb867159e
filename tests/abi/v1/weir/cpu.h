/* Run-time choice between a SIMD kernel and its portable twin. */
#ifndef WEIR_CPU_H
#define WEIR_CPU_H

#include <weir/base.h>

/* Whether the processor has AVX2, BMI1, BMI2, LZCNT, PCLMUL and POPCNT. Always false off x86-64,
 * and when the environment has WEIR_NO_SIMD=1. Cheap after the first call. */
WEIR_API bool weir_has_avx2(void);

#ifdef __x86_64__
/* Marks a function that may run only if weir_has_avx2(). */
#define WEIR_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,pclmul,popcnt")))
#endif

#endif
