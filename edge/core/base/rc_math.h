/* Integer arithmetic that is too slow to be done for every sample. */
#ifndef RC_MATH_H
#define RC_MATH_H

#include <stdint.h>

/* Fraction bits of a logarithm, and of a filter's tap. */
#define RC_LOG_BITS 24
#define RC_TAP_BITS 14

/* The whole product. On a Cortex-M0+ this takes a third as long as the compiler's 64-bit multiplication. */
int64_t rc_multiply(int32_t one, int32_t other);

/* Rounded down. */
uint32_t rc_sqrt64(uint64_t value);

/* log2(value) * 2^RC_LOG_BITS, for value >= 1. */
int32_t rc_log2(uint32_t value);

/* 2^(exponent / 2^RC_LOG_BITS), rounded, and at most INT32_MAX. */
int32_t rc_exp2(int32_t exponent);

/* value / 2^bits, with halves rounded up: the one rounding rule of the core. bits is at most 62. */
int64_t rc_round_shift(int64_t value, uint32_t bits);

int32_t rc_clamp(int64_t value, int32_t low, int32_t high);

#endif
