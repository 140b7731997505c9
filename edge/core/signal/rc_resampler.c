#include "rc_resampler.h"

#define PERIOD_BITS 15
#define PERIOD (1u << PERIOD_BITS)

void rc_resampler_init(rc_resampler *resampler, uint32_t frame_rate, uint32_t output_rate) {
    uint32_t ticks_a_second = output_rate * PERIOD, ticks = ticks_a_second / frame_rate;
    *resampler = (rc_resampler){
        .rate = frame_rate, .ticks = ticks, .extra = ticks_a_second - ticks * frame_rate, .area = PERIOD / 2};
}

uint32_t rc_resampler_run(rc_resampler *resampler, const int16_t *sample, uint32_t stride, uint32_t *count,
                          int16_t *output, uint32_t room) {
    rc_resampler now = *resampler;
    uint32_t taken = 0, made = 0;
    while (made < room) {
        uint32_t output_left = PERIOD - now.output_at;
        if (now.frame_left >= output_left) {
            now.area += now.held * (int32_t)output_left;
            output[made++] = (int16_t)(now.area >> PERIOD_BITS);
            now.area &= PERIOD - 1; /* the next output gets what this one lost to rounding */
            now.frame_left -= output_left;
            now.output_at = 0;
            continue;
        }
        now.area += now.held * (int32_t)now.frame_left;
        now.output_at += now.frame_left;
        now.frame_left = 0;
        if (taken == *count) {
            break;
        }
        now.held = sample[taken++ * stride];
        now.frame_left = now.ticks;
        now.owed += now.extra;
        if (now.owed >= now.rate) {
            now.owed -= now.rate;
            now.frame_left++;
        }
    }
    *resampler = now;
    *count = taken;
    return made;
}
