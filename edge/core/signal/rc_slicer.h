/* From frames to slices. */
#ifndef RC_SLICER_H
#define RC_SLICER_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_filter.h"
#include "rc_tables.h"

typedef struct {
    int32_t channels;               /* samples in a frame, 1 to RC_MAX_CHANNELS */
    int32_t channel[RC_AXIS_COUNT]; /* where each axis is in a frame, or -1 */
    int32_t scale[RC_AXIS_COUNT];   /* signed newtons per count * 10^RC_SCALE_DECIMALS; 0: not calibrated */
} rc_calibration;

#define RC_DEVIATION 3 /* the place after the axes */

/* What is on the sensor during a slice: the sum of each axis, at most 800 * 2^15 < 2^25, and then the
 * deviation of the filtered axis, times the frames in a slice so that its unit is the same. */
typedef struct {
    int32_t of[RC_DEVIATION + 1];
} rc_slice_level;

typedef struct {
    rc_slice_level load;
    rc_power power;
} rc_slice;

typedef struct {
    uint32_t filled;             /* frames in the slice so far */
    uint8_t axis;                /* the one that is filtered: the normal, or else the first that there is */
    uint8_t present;             /* a bit for each axis that the frames have, */
    uint8_t moved;               /* that has changed during the slice, */
    uint8_t clipped;             /* or been at its rail since the caller cleared this */
    int32_t last[RC_AXIS_COUNT]; /* sample */
    rc_calibration calibration;
    rc_filter filter;
} rc_slicer;

/* Adds some of the frames, `stride` samples apart, to `slice`, and returns how many. The slice is complete
 * when `filled` is the chain's slice_frames, and the next call starts another. */
uint32_t rc_slicer_push(rc_slicer *slicer, const rc_chain *chain, const int16_t *frames, uint32_t stride,
                        uint32_t count, rc_slice *slice);

#endif
