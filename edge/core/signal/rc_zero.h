/* The sensor's baseline, and how far a load is from it. */
#ifndef RC_ZERO_H
#define RC_ZERO_H

#include <stdint.h>

#include "rc_slicer.h"

/* A "level" measures a load against the baseline, over all axes, in the unit of a slice's sum: below 2^28. */
typedef struct {
    uint8_t seen, seen_here;        /* slices of air: in all, and since the baseline last jumped */
    rc_slice_level rest;            /* its deviation is the noise in air */
    rc_slice_level last;            /* the slice before, which is not learnt until this one is air too */
    int16_t gain[RC_DEVIATION + 1]; /* weighs the axes by their newtons per count */
    uint32_t jitter;                /* the usual level in air */
    uint32_t settling_margin;       /* a baseline that is settling after a cut may stray this far */

} rc_zero;

/* How far the means of two loads are apart. */
uint32_t rc_zero_shift(const rc_zero *zero, const rc_slice_level *a, const rc_slice_level *b);

/* The shift from the baseline, plus any vibration well above that in air. */
uint32_t rc_zero_level(const rc_zero *zero, const rc_slice_level *load);

/* A level above this is contact. */
uint32_t rc_zero_threshold(const rc_zero *zero, const rc_chain *chain);

/* Follows the baseline through a slice of air. */
void rc_zero_follow(rc_zero *zero, const rc_slice_level *load, uint32_t level);

#endif
