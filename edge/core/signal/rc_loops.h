/* The loops that take most of the time. Internal.
 *
 * They have a file of their own so that no compiler merges them into their callers: a Cortex-M0+ has eight
 * usable registers, and each loop needs them all.
 */
#ifndef RC_LOOPS_H
#define RC_LOOPS_H

#include "rc_filter.h"

/* The first two look for clipping too. They OR together the energies of pairs of samples, and return that:
 * it costs less than comparing each sample with both rails. */

/* Adds up 4 * `quads` samples, `stride` apart. */
uint32_t rc_loop_sum(const int16_t *sample, uint32_t stride, uint32_t quads, int32_t *total);

/* Integrates three times over, and writes the result after every fourth sample. `stride` is not 0. */
uint32_t rc_loop_integrate(uint32_t *integral, const int16_t *sample, uint32_t stride, uint32_t *out,
                           uint32_t quads);

/* Turns integrals into filtered samples, in place. This and the next take samples in pairs. */
void rc_loop_low_pass(rc_low_pass *state, const rc_section *section, uint32_t *sample, const uint32_t *end);

/* Adds to the energies. Stops at `end`, or at the first pair out of range, and returns where. */
const uint32_t *rc_loop_probe(rc_moments *probes, uint32_t pole, const uint32_t *sample, const uint32_t *end);

/* Adds the slow samples of the block that ends at `end`. */
void rc_loop_slow(rc_filter *filter, const rc_chain *chain, const uint32_t *end);

/* Filters 2 * `count` samples and keeps every second, in place. */
void rc_loop_halve(int16_t *sample, uint32_t count, const int16_t *tap);

/* One level of the undecimated packet. Each output takes the place of its earliest input. */
void rc_loop_packet(int16_t *sample, const int16_t *end, uint32_t stride, const int16_t *tap);

#endif
