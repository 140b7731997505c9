#include "rc_filter.h"

#include "rc_fixed.h"
#include "rc_loops.h"

void rc_filter_run(rc_filter *filter, const rc_chain *chain, uint32_t *sample, const uint32_t *end,
                   rc_power *power) {
    rc_loop_low_pass(&filter->low_pass, chain->section, sample, end);
    for (const uint32_t *next = sample;; rc_moments_gather(&filter->probes, chain, power, true)) {
        const uint32_t *start = next;
        next = rc_loop_probe(&filter->probes, chain->pole, start, end);
        filter->probes.count += (uint32_t)(next - start);
        if (next == end) {
            return;
        }
    }
}

uint32_t rc_filter_push(rc_filter *filter, const rc_chain *chain, const int16_t *sample, uint32_t stride,
                        uint32_t count, rc_power *power) {
    uint32_t *integral = filter->integral, energies = 0;
    while (count > 0) {
        uint32_t place = filter->place, bits = chain->decimation_bits, *out = filter->block + (place >> bits);
        uint32_t room = chain->block_frames - place, quads = (count < room ? count : room) / 4, taken = 1;
        if (bits == 2 && place % 4 == 0 && quads > 0 && stride > 0) {
            taken = 4 * quads;
            energies |= rc_loop_integrate(integral, sample, stride, out, quads);
        } else { /* a sample on its own counts as a pair */
            integral[2] += integral[1] += integral[0] += (uint32_t)*sample;
            *out = integral[2] << (RC_SAMPLE_BITS - RC_CIC_ORDER * bits);
            energies |= 2 * (uint32_t)(*sample * *sample);
        }
        sample += taken * stride;
        count -= taken;
        filter->place = (uint16_t)(place + taken);
        if (filter->place == chain->block_frames) {
            const uint32_t *end = filter->block + (filter->place >> chain->decimation_bits);
            filter->place = 0;
            rc_loop_slow(filter, chain, end);
            rc_filter_run(filter, chain, filter->block, end, power);
        }
    }
    return energies;
}
