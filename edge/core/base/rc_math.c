#include "rc_math.h"

#define ONE_Q30 ((uint32_t)1 << 30)

int64_t rc_multiply(int32_t one, int32_t other) {
#if defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
    /* This CPU keeps only the low word of a product, so the high word is put together from 16-bit halves. */
    int32_t one_high = one >> 16, other_high = other >> 16, one_low = one & 0xffff,
            other_low = other & 0xffff;
    int32_t first = one_high * other_low + (int32_t)((uint32_t)one_low * (uint32_t)other_low >> 16);
    int32_t second = one_low * other_high + (first & 0xffff);
    int32_t high = one_high * other_high + (first >> 16) + (second >> 16);
    return (int64_t)((uint64_t)(uint32_t)high << 32 | (uint32_t)one * (uint32_t)other);
#else
    return (int64_t)one * other;
#endif
}

/* Digit by digit, as on paper: each pair of the value's bits gives one bit of the root. */
uint32_t rc_sqrt64(uint64_t value) {
    uint64_t root = 0, bit = (uint64_t)1 << 62;
    while (bit > value) {
        bit >>= 2;
    }
    for (; bit != 0; bit >>= 2) {
        uint64_t trial = root + bit;
        root >>= 1;
        if (value >= trial) {
            value -= trial;
            root += bit;
        }
    }
    return (uint32_t)root;
}

/* Both are below 2^31. */
static uint32_t multiply_q30(uint32_t a, uint32_t b) {
    return (uint32_t)(rc_multiply((int32_t)a, (int32_t)b) >> 30);
}

/* multiply_q30(value, value), from 16-bit halves: a reading takes hundreds, and this is much faster. */
static inline uint32_t square_q30(uint32_t value) {
    uint32_t high = value >> 16, low = value & 0xffff;
    return 4 * high * high + ((high * low + (low * low >> 17)) >> 13);
}

int32_t rc_log2(uint32_t value) {
    int32_t result = 31;
    for (; result > 0 && value < 0x80000000u; result--) {
        value <<= 1;
    }
    /* Squaring a mantissa in [1, 2) moves the next bit of its logarithm in front of the point. */
    uint32_t mantissa = value >> 1;
    for (int bit = 0; bit < RC_LOG_BITS; bit++) {
        mantissa = square_q30(mantissa);
        uint32_t carry = mantissa >> 31;
        mantissa >>= carry;
        result = result * 2 + (int32_t)carry;
    }
    return result;
}

int32_t rc_exp2(int32_t exponent) {
    /* ln(2)^k / k! * 2^30 for k = 8 down to 0: the series errs by 1e-7 at most. */
    static const uint32_t series[] = {1419,     16377,     165394,    1431680, 10327387,
                                      59597083, 257941248, 744261118, ONE_Q30};
    if (exponent < -(1 << RC_LOG_BITS)) {
        return 0;
    }
    int32_t whole = exponent < 0 ? -1 : exponent >> RC_LOG_BITS;
    if (whole > 30) {
        return INT32_MAX;
    }
    uint32_t fraction = ((uint32_t)exponent << (30 - RC_LOG_BITS)) & (ONE_Q30 - 1);
    uint32_t power = 0;
    for (unsigned term = 0; term < sizeof series / sizeof series[0]; term++) {
        power = multiply_q30(power, fraction) + series[term];
    }
    return (int32_t)(whole == 30 ? power : ((power >> (29 - whole)) + 1) >> 1); /* as rc_round_shift */
}

int64_t rc_round_shift(int64_t value, uint32_t bits) {
    /* The core assumes that >> on a negative number keeps its sign, as on every compiler for these chips. */
    return bits == 0 ? value : ((value >> (bits - 1)) + 1) >> 1;
}

int32_t rc_clamp(int64_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : (int32_t)value;
}
