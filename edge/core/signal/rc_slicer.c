#include "rc_slicer.h"

#include "rc_fixed.h"
#include "rc_loops.h"

#define CLIPPED_ENERGY (RC_CLIPPED_COUNTS * RC_CLIPPED_COUNTS)

static bool is_clipped(const int16_t *sample, uint32_t stride, uint32_t count) {
    for (; count > 0; count--, sample += stride) {
        if (*sample * *sample >= CLIPPED_ENERGY) {
            return true;
        }
    }
    return false;
}

uint32_t rc_slicer_push(rc_slicer *slicer, const rc_chain *chain, const int16_t *frames, uint32_t stride,
                        uint32_t count, rc_slice *slice) {
    if (slicer->filled == chain->slice_frames) {
        for (int i = 0; i <= RC_DEVIATION; i++) {
            slice->load.of[i] = 0;
        }
        slice->power.level = slice->power.square = slice->power.moment = 0;
        slicer->filled = slicer->moved = slicer->filter.slow_count = 0;
    }
    uint32_t left = chain->slice_frames - slicer->filled;
    count = count < left ? count : left;

    for (uint32_t axis = 0; axis < RC_AXIS_COUNT; axis++) {
        if (!(slicer->present >> axis & 1)) {
            continue;
        }
        const int16_t *sample = frames + slicer->calibration.channel[axis];
        int32_t sum, last = sample[(count - 1) * stride];
        uint32_t energies;
        if (axis == slicer->axis) {
            uint32_t before = slicer->filter.integral[0];
            energies = rc_filter_push(&slicer->filter, chain, sample, stride, count, &slice->power);
            sum = (int32_t)(slicer->filter.integral[0] - before);
        } else {
            sum = 0;
            energies = rc_loop_sum(sample, stride, count / 4, &sum);
            for (uint32_t i = count & ~3u; i < count; i++) {
                sum += sample[i * stride];
                energies |= 2 * (uint32_t)(sample[i * stride] * sample[i * stride]);
            }
        }
        slice->load.of[axis] += sum;

        /* Samples that add up as if they were equal to the one before, and have no more energy, are equal. */
        int32_t before = slicer->last[axis];
        slicer->last[axis] = last;
        if (energies != 2 * (uint32_t)(before * before) || sum != before * (int32_t)count) {
            slicer->moved |= 1u << axis;
        }
        if (energies >= CLIPPED_ENERGY && is_clipped(sample, stride, count)) {
            slicer->clipped |= 1u << axis;
        }
    }
    slicer->filled += count;
    if (slicer->filled == chain->slice_frames) {
        rc_moments_gather(&slicer->filter.probes, chain, &slice->power, false);
        slice->load.of[RC_DEVIATION] = rc_moments_deviation(&slice->power, chain);
    }
    return count;
}
