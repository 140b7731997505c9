#include "rc_loops.h"

#include "rc_fixed.h"

#define FOUR_TIMES(step)                                                                                     \
    step;                                                                                                    \
    step;                                                                                                    \
    step;                                                                                                    \
    step
#define EIGHT_TIMES(step)                                                                                    \
    FOUR_TIMES(step);                                                                                        \
    FOUR_TIMES(step)

#define ADD_SAMPLE                                                                                           \
    do {                                                                                                     \
        int32_t counts = sample[at];                                                                         \
        at += stride;                                                                                        \
        sum += counts;                                                                                       \
        squares |= (uint32_t)(counts * counts);                                                              \
    } while (0)

uint32_t rc_loop_sum(const int16_t *sample, uint32_t stride, uint32_t count, int32_t *total) {
    uint32_t squares = 0, at = 0;
    int32_t sum = 0;
    for (; count >= 8; count -= 8) {
        EIGHT_TIMES(ADD_SAMPLE);
    }
    for (; count > 0; count--) {
        ADD_SAMPLE;
    }
    *total = sum;
    return squares;
}

#define INTEGRATE                                                                                            \
    do {                                                                                                     \
        int32_t counts = sample[at];                                                                         \
        at += stride;                                                                                        \
        third += second += first += (uint32_t)counts;                                                        \
        squares |= (uint32_t)(counts * counts);                                                              \
    } while (0)

uint32_t rc_loop_integrate(uint32_t *integral, const int16_t *sample, uint32_t stride, uint32_t *out,
                           uint32_t quads) {
    uint32_t first = integral[0], second = integral[1], third = integral[2], squares = 0, at = 0;
    const uint32_t *end = out + quads;
    do {
        FOUR_TIMES(INTEGRATE);
        *out++ = third;
    } while (out != end);
    integral[0] = first;
    integral[1] = second;
    integral[2] = third;
    return squares;
}

#define SECTION(section, x, y1, y2)                                                                          \
    rc_signed_shift((section).input *(x) + (section).newer * (y1) + (section).older * (y2), RC_SECTION_BITS)

void rc_loop_low_pass(rc_low_pass *state, const rc_section *section, uint32_t *sample, const uint32_t *end) {
    rc_low_pass now = *state;
    rc_section first = section[0], second = section[1];
    do { /* each output takes the place of the older of the two before it */
        now.inner[0] = SECTION(first, rc_comb(now.comb, sample[0]), now.inner[1], now.inner[0]);
        now.inner[1] = SECTION(first, rc_comb(now.comb, sample[1]), now.inner[0], now.inner[1]);
        *sample++ = now.output[0] = SECTION(second, now.inner[0], now.output[1], now.output[0]);
        *sample++ = now.output[1] = SECTION(second, now.inner[1], now.output[0], now.output[1]);
    } while (sample != end);
    *state = now;
}

const uint32_t *rc_loop_moments(rc_moments *moments, uint32_t pole, const uint32_t *sample,
                                const uint32_t *end) {
    rc_moments now = *moments;
    do {
        uint32_t a = (sample[0] - now.floor) >> now.shift, b = (sample[1] - now.floor) >> now.shift;
        if ((a | b) >> RC_RANGE_BITS) {
            break;
        }
        now.sum += a + b;
        now.square += a * a;
        now.square += b * b;
        uint32_t high = rc_signed_shift(now.high[1] * pole, RC_POLE_BITS) + a - now.value;
        now.lag[2] += high * now.high[0];
        now.lag[1] += high * now.high[1];
        now.lag[0] += high * high;
        now.high[0] = high;
        high = rc_signed_shift(high * pole, RC_POLE_BITS) + b - a;
        now.lag[2] += high * now.high[1];
        now.lag[1] += high * now.high[0];
        now.lag[0] += high * high;
        now.high[1] = high;
        now.value = b;
        sample += 2;
    } while (sample != end);

    *moments = now;
    return sample;
}

/* The same integrals, 2 ms apart, give samples at 500 Hz with a gain of at most 40^3 < 2^16. Every second
 * output of the filter 1 4 6 4 1 is then a slow sample. */
void rc_loop_slow(rc_filter *filter, const rc_chain *chain, const uint32_t *end) {
    const uint32_t *integral = filter->block;
    uint32_t step = chain->slow_step, shift = chain->slow_shift, *slow = filter->slow + filter->slow_count;
    rc_slow_path now = filter->slow_path;
    do {
        integral += step;
        uint32_t odd = 4 * rc_signed_shift(rc_comb(now.comb, integral[-1]), shift);
        integral += step;
        uint32_t even = rc_signed_shift(rc_comb(now.comb, integral[-1]), shift);
        *slow++ = now.next + odd + even;
        now.next = now.last + odd + 6 * even;
        now.last = even;
    } while (integral != end);
    filter->slow_path = now;
    filter->slow_count = (uint32_t)(slow - filter->slow);
}

uint32_t rc_loop_high_pass_energy(const int16_t *sample, const int16_t *end, uint32_t pole) {
    uint32_t energy = 0, high_pass = 0;
    for (int32_t last = *sample; ++sample < end; last = *sample) {
        high_pass = rc_signed_shift(high_pass * pole, RC_POLE_BITS) + (uint32_t)(*sample - last);
        energy += high_pass * high_pass >> RC_SQUARE_SHIFT;
    }
    return energy;
}

uint32_t rc_loop_energy(const int16_t *sample, uint32_t count) {
    uint32_t energy = 0;
    for (uint32_t i = 0; i < count; i++) {
        energy += (uint32_t)(sample[i] * sample[i]) >> RC_SQUARE_SHIFT;
    }
    return energy;
}

#define HALF_TAP (1u << (RC_TAP_BITS - 1))
#define TAP(index) (uint32_t)(sample[(index) * stride] * tap[index])

static uint32_t eight_taps(const int16_t *sample, uint32_t stride, const int16_t *tap, uint32_t sum) {
    return sum + TAP(0) + TAP(1) + TAP(2) + TAP(3) + TAP(4) + TAP(5) + TAP(6) + TAP(7);
}

void rc_loop_halve(int16_t *sample, uint32_t count, const int16_t *tap) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t sum = HALF_TAP;
        for (uint32_t first = 0; first < RC_HALVING_TAPS; first += 8) {
            sum = eight_taps(sample + 2 * i + first, 1, tap + first, sum);
        }
        sample[i] = (int16_t)(sum >> RC_TAP_BITS);
    }
}

void rc_loop_packet(int16_t *sample, uint32_t count, uint32_t stride, const int16_t *tap) {
    for (uint32_t i = 0; i < count; i++) {
        sample[i] = (int16_t)(eight_taps(sample + i, stride, tap, HALF_TAP) >> RC_TAP_BITS);
    }
}
