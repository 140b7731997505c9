#include "rc_sums.h"

#include "rc_fixed.h"
#include "rc_math.h"

#define SCALE_PER_FORCE 10000 /* 10^(RC_SCALE_DECIMALS - RC_NORMAL_MEAN_DECIMALS) */
#define WHOLE_SHARE 1000000
#define MILLIHERTZ 1000
#define SHARES (1u << RC_FEATURE_BAND_SHARE | 1u << RC_FEATURE_LOW_SHARE)
#define MIN_BAND_SLOW 125
#define ROOT_BITS 16

static void add_power(rc_power *total, const rc_power *power) {
    total->level += power->level;
    total->square += power->square;
    total->moment += power->moment;
}

void rc_sums_add(rc_sums *pool, const rc_slice *slice, uint32_t start, uint32_t frames) {
    if (pool->frames == 0) {
        pool->start = start;
    }
    pool->end = start + frames;
    pool->frames += frames;
    pool->open_frames += frames;
    for (int axis = 0; axis < RC_AXIS_COUNT; axis++) {
        rc_accumulate(&pool->sum[axis], slice->load.of[axis], 0);
    }
    add_power(&pool->open, &slice->power);
}

/* The filter takes middle-rate samples in pairs. */
static uint32_t samples_in(uint32_t frames, const rc_chain *chain) {
    return frames >> chain->decimation_bits & ~1u;
}

/* The sum of squares about the mean. The large terms cancel exactly, even if they wrap. A deviation
 * below a sixteenth of a count is only the filter's rounding, and counts as none. */
static uint64_t about_mean(const rc_power *power, uint32_t samples) {
    uint64_t mean = (uint64_t)(int64_t)rc_proportion(power->level, 1, samples);
    uint64_t rest = power->square - mean * (2 * power->level - mean * samples);
    return (int64_t)rest < samples ? 0 : rest;
}

void rc_sums_close_window(rc_sums *pool, rc_window *window, const rc_chain *chain, uint32_t count) {
    if (count == 0) {
        return;
    }
    uint64_t variance = about_mean(&pool->open, samples_in(pool->open_frames, chain));
    pool->variance += variance;
    /* A remnant is too short to tell the bands apart, so it counts only if there is nothing else. */
    bool bands = chain->features & SHARES && (count >= MIN_BAND_SLOW || pool->frames == pool->open_frames);
    rc_window_close(window, chain, count, &pool->open.moment, bands && variance > 0 ? pool->energy : NULL);

    add_power(&pool->closed, &pool->open);
    rc_clear(&pool->open, sizeof pool->open);
    pool->open_frames = 0;
}

int32_t rc_sums_force(const rc_chain *chain, int32_t sum, int32_t scale) {
    return rc_proportion(rc_magnitude(sum), rc_magnitude(scale), chain->slice_frames * SCALE_PER_FORCE);
}

/* part / whole * unit, or 0 if either is not positive. */
static int32_t ratio(const uint64_t *part, const uint64_t *whole, uint32_t unit) {
    uint64_t top = *part, bottom = *whole;
    for (; bottom >> 31; bottom >>= 1) {
        top >>= 1;
    }
    return *part >> 63 || bottom == 0 ? 0 : rc_proportion(top, unit, (uint32_t)bottom);
}

void rc_sums_features(const rc_sums *pool, const rc_chain *chain, const int32_t *scale,
                      const rc_slice_level *zero, int32_t *feature) {
    for (int axis = 0; axis < RC_AXIS_COUNT; axis++) {
        int32_t sum = rc_proportion(pool->sum[axis], chain->slice_frames, pool->frames) - zero->of[axis];
        feature[RC_FEATURE_NORMAL_MEAN + axis] = rc_sums_force(chain, sum, scale[axis]);
    }

    uint32_t samples = samples_in(pool->frames - pool->open_frames, chain);
    uint32_t root = (uint32_t)rc_proportion(rc_sqrt64(about_mean(&pool->closed, samples)),
                                            chain->slice_frames << (ROOT_BITS - RC_LEVEL_BITS),
                                            rc_sqrt64((uint64_t)samples << 2 * ROOT_BITS));
    uint64_t mean = (uint32_t)feature[RC_FEATURE_NORMAL_MEAN];
    uint64_t deviation = (uint32_t)rc_sums_force(chain, (int32_t)root, scale[RC_AXIS_NORMAL]);
    uint32_t rms = rc_sqrt64(mean * mean + deviation * deviation);
    feature[RC_FEATURE_NORMAL_STD] = (int32_t)deviation;
    feature[RC_FEATURE_NORMAL_RMS] = rms > INT32_MAX ? INT32_MAX : (int32_t)rms;

    const uint64_t *energy = pool->energy;
    int32_t half = ratio(&energy[RC_BAND_HALF], &energy[RC_BAND_ALL], WHOLE_SHARE);
    half = half < WHOLE_SHARE ? half : WHOLE_SHARE;
    feature[RC_FEATURE_LOW_SHARE] = chain->path & 1 ? WHOLE_SHARE - half : half;
    feature[RC_FEATURE_BAND_SHARE] = ratio(&energy[RC_BAND_CHOSEN], &energy[RC_BAND_ALL], WHOLE_SHARE);
    feature[RC_FEATURE_CENTROID_HZ] = ratio(&pool->closed.moment, &pool->variance, RC_MOMENT_HZ * MILLIHERTZ);
}
