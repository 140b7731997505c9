#include "rc_moments.h"

#include "rc_fixed.h"

#define MIDDLE (1u << (RC_PROBE_BITS - 1))
#define MIN_ENERGY (1u << 14) /* a sample, or the scale is made finer */
#define LAG_SHIFT 9           /* makes room for a weight */
#define TO_LEVEL (RC_SAMPLE_BITS - RC_LEVEL_BITS)
#define DEVIATION_BITS 25

void rc_moments_gather(rc_moments *probes, const rc_chain *chain, rc_power *power, bool overflowed) {
    uint32_t count = probes->count, old = probes->shift, sum = probes->sum - count * MIDDLE;
    uint32_t energy = probes->square - (probes->sum + sum) * MIDDLE;
    uint32_t variance = energy << (RC_PROBE_WEIGHT_BITS - LAG_SHIFT), moment = 0;
    for (int lag = 0; lag < RC_LAGS; lag++) {
        uint32_t found = rc_signed_shift(probes->lag[lag] + (1 << LAG_SHIFT >> 1), LAG_SHIFT);
        variance += found * (uint32_t)chain->weight[lag][0];
        moment += found * (uint32_t)chain->weight[lag][1];
        probes->lag[lag] = 0;
    }
    probes->sum = probes->square = probes->count = 0;

    /* The sum of (centre + d)^2 is centre * (count * centre + 2 * the sum of d) + the sum of d^2. */
    uint32_t centre = rc_signed_shift(probes->floor + (MIDDLE << old), TO_LEVEL);
    sum = rc_signed_shift(sum << old, TO_LEVEL);
    uint32_t level = count * centre + sum;
    power->level += (uint64_t)(int64_t)(int32_t)level;
    power->square += (uint64_t)((int64_t)(int32_t)centre * (int32_t)(level + sum));
    int32_t bits = 2 * ((int32_t)old - TO_LEVEL) + LAG_SHIFT - RC_PROBE_WEIGHT_BITS;
    rc_accumulate(&power->square, (int32_t)variance, bits);
    rc_accumulate(&power->moment, (int32_t)moment, bits);

    uint32_t shift = old + overflowed;
    for (energy += count; !overflowed && shift > 0 && energy < count * MIN_ENERGY; energy *= 4) {
        shift--;
    }
    probes->floor += (probes->value << old) - (MIDDLE << shift);
    probes->value = MIDDLE;
    probes->high[0] = rc_signed_shift(probes->high[0] << old, shift);
    probes->high[1] = rc_signed_shift(probes->high[1] << old, shift);
    probes->shift = shift;
}

int32_t rc_moments_deviation(const rc_power *power, const rc_chain *chain) {
    uint32_t bits = chain->decimation_bits;
    uint64_t spread = power->square * (chain->slice_frames >> bits) - power->level * power->level;
    if (spread >> 63) {
        return 0;
    }
    for (; spread >> 8 && bits < DEVIATION_BITS; spread >>= 2) {
        bits++;
    }
    uint32_t root = ((uint8_t)spread + 128u) * 11; /* of a number from 64 to 255, * 2^8 */
    return (int32_t)(root << (DEVIATION_BITS - 8 - RC_LEVEL_BITS) >> (DEVIATION_BITS - bits));
}
