/* Pools steady slices into windows, and windows into features, in constant memory. */
#ifndef RC_SUMS_H
#define RC_SUMS_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_slicer.h"
#include "rc_window.h"

/* The sums are in two's complement. An hour is below 2^27 frames, so that of an axis is below 2^42. The other
 * bounds are given where the terms are made. */
typedef struct {
    uint32_t frames, open_frames; /* in all, and in the open window */
    uint32_t start, end;          /* the low 32 bits of frame numbers */
    rc_power open, closed;
    uint64_t variance; /* about each window's own mean, times its samples */
    uint64_t sum[RC_AXIS_COUNT];
    uint64_t energy[RC_BAND_COUNT];
} rc_sums;

/* Adds a slice of `frames` that starts at frame `start`. Its slow samples are the caller's to add. */
void rc_sums_add(rc_sums *pool, const rc_slice *slice, uint32_t start, uint32_t frames);

/* The first `count` slow samples are the window's own. Does nothing to an empty window. */
void rc_sums_close_window(rc_sums *pool, rc_window *window, const rc_chain *chain, uint32_t count);

/* The magnitude of a slice's sum, in the unit of forces. */
int32_t rc_sums_force(const rc_chain *chain, int32_t sum, int32_t scale);

/* Every feature, of a pool that is not empty. */
void rc_sums_features(const rc_sums *pool, const rc_chain *chain, const int32_t *scale,
                      const rc_slice_level *zero, int32_t *feature);

#endif
