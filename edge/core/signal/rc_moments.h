/* The variance and first spectral moment of the filtered signal.
 *
 * They need no spectrum: each is a fixed weighted sum of four probes, which are the signal's energy and three
 * lags of its autocorrelation after a high-pass. The weights also supply the zeros of the Butterworth filter
 * and undo the decimator's droop.
 */
#ifndef RC_MOMENTS_H
#define RC_MOMENTS_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_chain.h"

#define RC_PROBE_BITS                                                                                        \
    11 /* the probes see the signal scaled into these, so a slice sums to at most 200 * 2^22 */

/* Sums over filtered samples y, as counts * 2^4, in two's complement. The design keeps the filter's worst
 * gain below 2, so an hour at 5 kHz gives a level below 2^45, and a square and a moment below 2^63. */
typedef struct {
    uint64_t level;  /* of y */
    uint64_t square; /* of y^2 */
    uint64_t moment; /* of f * P(f) */
} rc_power;

typedef struct {
    uint32_t count, sum, square, lag[RC_LAGS];
    uint32_t floor, shift;   /* a value is (sample - floor) / 2^shift */
    uint32_t value, high[2]; /* the last value, and the high-pass's last two outputs */
} rc_moments;

/* Empties the probes into `power`, and centres their range on the last sample. The range is doubled if a
 * sample has `overflowed` it, and else made as narrow as the signal allows. */
void rc_moments_gather(rc_moments *probes, const rc_chain *chain, rc_power *power, bool overflowed);

/* Of a whole slice, times its frames. It is good to 3 %, which is all that contact and the noise floor need.
 */
int32_t rc_moments_deviation(const rc_power *power, const rc_chain *chain);

#endif
