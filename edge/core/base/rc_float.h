/* Between the core's decimal fixed point and the bits of an IEEE 754 single, as PLCs exchange them. */
#ifndef RC_FLOAT_H
#define RC_FLOAT_H

#include <stdbool.h>
#include <stdint.h>

#define RC_FLOAT_NAN 0x7fc00000u

static inline bool rc_float_is_nan(uint32_t bits) {
    return (bits & 0x7fffffffu) > 0x7f800000u;
}

/* The single nearest to value / 10^decimals. */
uint32_t rc_float_from_fixed(int32_t value, int32_t decimals);

/* The roundest value that gives these bits, so that 0.1f arrives as 0.1 typed would; failing that, the
 * nearest. Fails if it does not fit. */
bool rc_float_to_fixed(uint32_t bits, int32_t decimals, int32_t *value);

#endif
