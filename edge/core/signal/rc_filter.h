/* Decimates one axis, low-passes it for the probes, and makes its slow samples. */
#ifndef RC_FILTER_H
#define RC_FILTER_H

#include <stdint.h>

#include "rc_moments.h"

#define RC_CIC_ORDER 3

typedef struct {
    uint32_t comb[RC_CIC_ORDER];
    uint32_t inner[2], output[2]; /* each section's last two outputs, the older first */
} rc_low_pass;

typedef struct {
    uint32_t comb[RC_CIC_ORDER];
    uint32_t last, next; /* the last sample at 500 Hz, and what is known of the next slow one */
} rc_slow_path;

typedef struct {
    uint16_t place;     /* frames so far in the block under way */
    uint8_t slow_count; /* in this slice */
    uint32_t integral[RC_CIC_ORDER];
    rc_moments probes;
    rc_slow_path slow_path;
    rc_low_pass low_pass;
    uint32_t slow[RC_SLICE_SLOW];     /* counts * 2^12 to 2^13 */
    uint32_t block[RC_BLOCK_SAMPLES]; /* third integrals */
} rc_filter;

/* Takes samples that are `stride` apart, up to the end of a slice at most. Returns their energies in pairs,
 * ORed together as in rc_loops.h. */
uint32_t rc_filter_push(rc_filter *filter, const rc_chain *chain, const int16_t *sample, uint32_t stride,
                        uint32_t count, rc_power *power);

/* Low-passes and probes an even number of third integrals, in place. */
void rc_filter_run(rc_filter *filter, const rc_chain *chain, uint32_t *sample, const uint32_t *end,
                   rc_power *power);

#endif
