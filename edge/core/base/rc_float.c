#include "rc_float.h"

#include "rc_math.h"

#define SIGN 0x80000000u
#define FRACTION_BITS 23
#define BIAS 127
#define WORKING_BITS 59 /* times ten, it still fits an int64_t */

/* digits * 2^exponent */
typedef struct {
    uint64_t digits;
    int32_t exponent;
} number;

static void normalise(number *n) {
    for (; n->digits >> WORKING_BITS != 0; n->exponent++) {
        n->digits >>= 1;
    }
    for (; n->digits >> (WORKING_BITS - 1) == 0; n->exponent--) {
        n->digits <<= 1;
    }
}

/* `n` must not be zero. */
static number times_power_of_ten(number n, int32_t power) {
    for (normalise(&n); power != 0; normalise(&n)) {
        n.digits = power > 0 ? n.digits * 10 : n.digits / 10;
        power += power > 0 ? -1 : 1;
    }
    return n;
}

uint32_t rc_float_from_fixed(int32_t value, int32_t decimals) {
    if (value == 0) {
        return 0;
    }
    number n = times_power_of_ten((number){value < 0 ? 0u - (uint32_t)value : (uint32_t)value, 0}, -decimals);
    uint32_t dropped = WORKING_BITS - 1 - FRACTION_BITS;
    /* Halves go to the even neighbour. The leading bit, and any carry from rounding, add to the exponent. */
    uint32_t digits = (uint32_t)rc_round_shift((int64_t)(n.digits - 1 + (n.digits >> dropped & 1u)), dropped);
    uint32_t exponent = (uint32_t)(n.exponent + WORKING_BITS - 2 + BIAS);
    return (value < 0 ? SIGN : 0) | ((exponent << FRACTION_BITS) + digits);
}

bool rc_float_to_fixed(uint32_t bits, int32_t decimals, int32_t *value) {
    uint32_t magnitude = bits & ~SIGN, leading = 1u << FRACTION_BITS;
    number n = {leading | (bits & (leading - 1)),
                (int32_t)(magnitude >> FRACTION_BITS) - BIAS - FRACTION_BITS};
    n = times_power_of_ten(n, decimals);
    if (n.exponent > 31 - WORKING_BITS) {
        return false;
    }
    uint32_t nearest =
        n.exponent < -62 ? 0 : (uint32_t)rc_round_shift((int64_t)n.digits, (uint32_t)-n.exponent);
    uint32_t best = nearest;
    for (uint32_t step = 10; step <= 1000; step *= 10) { /* a single has at least seven of our ten digits */
        uint32_t rounded = (nearest + step / 2) / step * step;
        if (rounded <= INT32_MAX && rc_float_from_fixed((int32_t)rounded, decimals) == magnitude) {
            best = rounded;
        }
    }
    if (best > INT32_MAX) {
        return false;
    }
    *value = bits & SIGN ? -(int32_t)best : (int32_t)best;
    return true;
}
