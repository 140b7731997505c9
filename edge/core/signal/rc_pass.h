/* Makes the extractor's rc_pass from what its stages hold. Internal. */
#ifndef RC_PASS_H
#define RC_PASS_H

#include "rc_features.h"

#define RC_PRIMING_SLICES 3 /* long enough for the slowest low-pass to settle */

/* Drops the slice under way. The stream goes on as if its next frame had always been there. */
static inline void rc_features_prime(rc_features *extractor) {
    extractor->priming = RC_PRIMING_SLICES;
    extractor->slicer.filter.place = 0;
    extractor->slicer.filled = extractor->chain->slice_frames;
}

/* Works out what the sensor can give the chain. `calibrated` has a bit for each axis that has a scale. */
void rc_pass_init(rc_features *extractor, uint32_t calibrated);

/* Fills in the features of the pool, and returns the flags that its contact raises. */
uint32_t rc_pass_measure(const rc_features *extractor, int32_t *feature);

/* Fills in the rest of extractor->pass. `start` and `end` are the low 32 bits of frame numbers. `allowance`
 * is how many frames of the cut may have been trimmed off. */
void rc_pass_describe(rc_features *extractor, uint32_t start, uint32_t end, uint32_t frames,
                      uint32_t allowance);

#endif
