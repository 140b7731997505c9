#include "rc_zero.h"

#include "rc_fixed.h"

#define REST_BITS 4 /* the baseline follows over 16 slices */
#define JITTER_BITS 5
#define JITTERS_TO_CONTACT 6
#define MIN_CONTACT_COUNTS 4

uint32_t rc_zero_shift(const rc_zero *zero, const rc_slice_level *a, const rc_slice_level *b) {
    uint32_t shift = 0;
    for (int axis = 0; axis < RC_AXIS_COUNT; axis++) {
        shift += rc_weigh(rc_magnitude(a->of[axis] - b->of[axis]), zero->gain[axis]);
    }
    return shift;
}

uint32_t rc_zero_level(const rc_zero *zero, const rc_slice_level *load) {
    int32_t vibration = load->of[RC_DEVIATION] - 2 * zero->rest.of[RC_DEVIATION];
    return rc_zero_shift(zero, load, &zero->rest) +
           rc_weigh(vibration > 0 ? (uint32_t)vibration : 0, zero->gain[RC_DEVIATION]);
}

uint32_t rc_zero_threshold(const rc_zero *zero, const rc_chain *chain) {
    return JITTERS_TO_CONTACT * zero->jitter + zero->settling_margin +
           MIN_CONTACT_COUNTS * chain->slice_frames;
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

void rc_zero_follow(rc_zero *zero, const rc_slice_level *load, uint32_t level) {
    /* The settling_margin lasts for as long as the baseline is on the move. */
    if (zero->settling_margin > 4 * level) {
        zero->settling_margin -= zero->settling_margin / 8;
    }
    /* The jitter only creeps up, or the threshold would stay ahead of a gentle entry, and a step that the
     * baseline is catching up with does not count. At first there is only the noise to go by: it may be hum.
     */
    level = least(least(level, 2 * zero->jitter + (1 << JITTER_BITS)),
                  3 * rc_zero_shift(zero, load, &zero->last));
    if (zero->seen == 0) {
        level = rc_weigh((uint32_t)load->of[RC_DEVIATION] / 2, zero->gain[RC_DEVIATION]);
    }
    zero->jitter = (uint32_t)rc_follow((int32_t)zero->jitter, (int32_t)level, zero->seen, JITTER_BITS);

    const rc_slice_level *learnt = zero->seen_here > 0 ? &zero->last : load;
    for (int i = 0; i <= RC_DEVIATION; i++) {
        zero->rest.of[i] = rc_follow(zero->rest.of[i], learnt->of[i], zero->seen_here, REST_BITS);
        zero->last.of[i] = load->of[i];
    }
    zero->seen += zero->seen < 1 << JITTER_BITS;
    zero->seen_here += zero->seen_here < 1 << REST_BITS;
}
