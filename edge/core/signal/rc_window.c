#include "rc_window.h"

#include "rc_fixed.h"
#include "rc_loops.h"

#define FINEST_SHIFT 6 /* 1/64 count or finer */
/* A window is scaled to within 2^13, and no filter here has a gain of 4. A square is then below 2^30, and
 * without its lowest 8 bits the squares of a window sum to less than 2^31. */
#define NORMAL_BITS 13
#define SQUARE_SHIFT 8
/* Pooled in this unit, a sample of full scale is 2^42, and an hour of them is below 2^61. */
#define BAND_SHIFT 14
#define PACKET_GROWTH ((RC_PACKET_TAPS - 1) * ((1 << RC_PACKET_LEVELS) - 1))
#define PACKET_REACH ((RC_PACKET_TAPS - 1) << (RC_PACKET_LEVELS - 1))

void rc_window_start(rc_window *window, uint32_t origin) {
    window->origin = origin;
    window->shift = FINEST_SHIFT;
    window->count = 0;
}

void rc_window_store(rc_window *window, uint32_t place, const uint32_t *slow, uint32_t count) {
    int16_t *sample = window->sample;
    while (count > 0) {
        int32_t value = (int32_t)(*slow - window->origin) >> window->shift;
        if (value >= INT16_MIN && value <= INT16_MAX) {
            sample[place++] = (int16_t)value;
            slow++;
            count--;
        } else {
            for (uint32_t i = RC_WINDOW_START + window->count; i-- > 0;) {
                sample[i] = (int16_t)(sample[i] >> 1);
            }
            window->shift++;
        }
    }
}

void rc_window_take(rc_window *window, uint32_t place, uint32_t count) {
    int16_t *from = window->sample + place, *to = window->sample + RC_WINDOW_START + window->count;
    window->count += count;
    while (count-- > 0) {
        to[count] = from[count];
    }
}

/* Removes the mean and scales by 2^(what it returns). `out` may be `in`, or lie after it. */
static int32_t normalise(int16_t *out, const int16_t *in, uint32_t count) {
    int32_t sum = 0, first = in[0];
    uint32_t bits = 0;
    for (uint32_t i = 0; i < count; i++) {
        sum += in[i];
        bits |= rc_magnitude(in[i] - first);
    }
    /* With 13 more bits, the mean is exact enough for any scale. */
    uint32_t shift = rc_bit_length(bits) + 1;
    int32_t mean = rc_proportion((uint64_t)(int64_t)sum, 1 << NORMAL_BITS, count) - (1 << shift >> 1);
    while (count-- > 0) {
        out[count] = (int16_t)((in[count] * (1 << NORMAL_BITS) - mean) >> shift);
    }
    return NORMAL_BITS - (int32_t)shift;
}

/* The energy after a high-pass with one pole. */
static uint32_t probe(const int16_t *sample, const int16_t *end, uint32_t pole) {
    uint32_t energy = 0, high_pass = 0;
    for (int32_t last = *sample; ++sample < end; last = *sample) {
        high_pass = rc_signed_shift(high_pass * pole, RC_POLE_BITS) + (uint32_t)(*sample - last);
        energy += high_pass * high_pass >> SQUARE_SHIFT;
    }
    return energy;
}

static uint32_t energy_of(const int16_t *sample, const int16_t *end) {
    uint32_t energy = 0;
    for (; sample < end; sample++) {
        energy += (uint32_t)(*sample * *sample) >> SQUARE_SHIFT;
    }
    return energy;
}

/* The window has been normalised, and is worth 2^exponent a step. Every filter works in place. */
static void add_bands(rc_window *window, const rc_chain *chain, uint32_t count, int32_t exponent,
                      uint64_t *energy) {
    int16_t *room = window->sample + RC_WINDOW_START - RC_HALVING_LEAD;
    int16_t *sample = room + PACKET_GROWTH, *end = sample + count;
    rc_clear(room, RC_HALVING_LEAD * sizeof *room);
    rc_clear(room + RC_HALVING_LEAD + window->count,
             (2 * count + RC_HALVING_TAPS - RC_HALVING_LEAD - 1 - window->count) * sizeof *room);
    rc_loop_halve(room, count, chain->halving);
    exponent = 2 * (exponent - normalise(sample, room, count)) + SQUARE_SHIFT - BAND_SHIFT;
    rc_clear(room, PACKET_GROWTH * sizeof *room);
    rc_clear(end, PACKET_REACH * sizeof *room);

    for (uint32_t level = 0; level < RC_PACKET_LEVELS; level++) {
        if (level <= RC_BAND_HALF) {
            rc_accumulate(energy++, (int32_t)energy_of(sample, end), exponent);
        }
        sample -= (RC_PACKET_TAPS - 1) << level;
        rc_loop_packet(sample, end, 1u << level, chain->packet[chain->path >> level & 1]);
    }
    rc_accumulate(energy, (int32_t)energy_of(sample, end), exponent);
}

void rc_window_close(rc_window *window, const rc_chain *chain, uint32_t count, uint64_t *moment,
                     uint64_t *energy) {
    int16_t *sample = window->sample + RC_WINDOW_START;
    int32_t exponent = (int32_t)window->shift - normalise(sample, sample, window->count);
    for (int i = 0; i < RC_SLOW_PROBES; i++) {
        uint32_t found = probe(sample + RC_EDGE_SLOW, sample + count, (uint32_t)chain->slow_probe[i][0]);
        rc_accumulate(moment, (int32_t)rc_weigh(found, chain->slow_probe[i][1]),
                      2 * exponent + SQUARE_SHIFT + RC_TAP_BITS - RC_SLOW_WEIGHT_BITS);
    }
    if (energy != NULL) {
        add_bands(window, chain, (count + 1) / 2, exponent, energy);
    }
    window->count = 0;
}
