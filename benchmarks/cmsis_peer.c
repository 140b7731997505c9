/* The same features from CMSIS-DSP in q15, tuned for speed: the peer that benchmarks/core.py counts.
 * It has no zero, contact detection, clipping check or network. peer_design.h comes from cmsis_peer.py. */
#include "arm_math.h"
#include "peer_design.h"

#define BLOCK 400 /* frames */
#define MIDDLE (BLOCK / 4)
#define SLOW (MIDDLE / 10)
#define BAND (SLOW / 2)
#define FFT 512
#define FFT_GAIN_BITS 6 /* suits the benchmark's signal: the q15 transform would drown it otherwise */
#define LEVELS 4
#define PACKET_TAPS 8
#define TAPS(filter) (sizeof filter / sizeof filter[0])

struct {
    int64_t normal, tangential, energy, moment, power, band_all, band_low, band_chosen;
} peer_sums;

static arm_fir_decimate_instance_q15 by_4, by_10, by_2;
static q15_t state_4[TAPS(taps_4) + BLOCK], state_10[TAPS(taps_10) + MIDDLE], state_2[TAPS(taps_2) + SLOW];
static arm_biquad_casd_df1_inst_q15 poles;
static q15_t pole_state[8];
static arm_rfft_instance_q15 fft;
static q15_t segment[FFT], spectrum[2 * FFT], offset;
static uint32_t gathered;

/* The pruned, decimated packet tree: only the branch to one band. */
static arm_fir_decimate_instance_q15 branch[LEVELS];
static q15_t branch_state[LEVELS][PACKET_TAPS + 16], band_input[16];
static uint32_t band_count;

void shell_start(int32_t mean) {
    offset = (q15_t)-mean;
    arm_fir_decimate_init_q15(&by_4, TAPS(taps_4), 4, taps_4, state_4, BLOCK);
    arm_fir_decimate_init_q15(&by_10, TAPS(taps_10), 10, taps_10, state_10, MIDDLE);
    arm_fir_decimate_init_q15(&by_2, TAPS(taps_2), 2, taps_2, state_2, SLOW);
    arm_biquad_cascade_df1_init_q15(&poles, 2, biquads, pole_state, 1);
    arm_rfft_init_512_q15(&fft, 0, 1);
    for (int level = 0; level < LEVELS; level++) {
        arm_fir_decimate_init_q15(&branch[level], PACKET_TAPS, 2, packet + PACKET_TAPS * level,
                                  branch_state[level], 16u >> level);
    }
}

static void add_energy(int64_t *total, const q15_t *sample, uint32_t count) {
    q63_t energy;
    arm_power_q15(sample, count, &energy);
    *total += energy;
}

static void add_spectrum(void) {
    arm_shift_q15(segment, FFT_GAIN_BITS, segment, FFT);
    arm_mult_q15(segment, hann, segment, FFT);
    arm_rfft_q15(&fft, segment, spectrum);
    uint64_t above = 0; /* summing the running total weighs each bin by its number, with no product */
    for (int bin = FFT / 2; bin > 0; bin--) {
        above +=
            (uint32_t)(spectrum[2 * bin] * spectrum[2 * bin] + spectrum[2 * bin + 1] * spectrum[2 * bin + 1]);
        peer_sums.moment += (int64_t)above;
    }
    peer_sums.power += (int64_t)above;
}

static void add_bands(void) {
    add_energy(&peer_sums.band_all, band_input, 16);
    for (int level = 0; level < LEVELS; level++) {
        arm_fir_decimate_fast_q15(&branch[level], band_input, band_input, 16u >> level);
        if (level == 0) {
            add_energy(&peer_sums.band_low, band_input, 8);
        }
    }
    add_energy(&peer_sums.band_chosen, band_input, 1);
}

/* One block of two channels. */
void shell_push(const int16_t *frames) {
    q15_t normal[BLOCK], middle[MIDDLE], slow[SLOW], band[BAND];
    int32_t normal_sum = 0, tangential_sum = 0;
    for (int i = 0; i < BLOCK; i++) {
        normal_sum += frames[2 * i];
        tangential_sum += frames[2 * i + 1];
        normal[i] = (q15_t)(frames[2 * i] + offset);
    }
    peer_sums.normal += normal_sum;
    peer_sums.tangential += tangential_sum;

    arm_fir_decimate_fast_q15(&by_4, normal, middle, BLOCK);
    arm_biquad_cascade_df1_fast_q15(&poles, middle, middle, MIDDLE);
    add_energy(&peer_sums.energy, middle, MIDDLE);
    for (int i = 0; i < MIDDLE; i++) {
        segment[gathered++] = middle[i];
        if (gathered == FFT) {
            add_spectrum();
            gathered = 0;
        }
    }

    arm_fir_decimate_fast_q15(&by_10, middle, slow, MIDDLE);
    arm_fir_decimate_fast_q15(&by_2, slow, band, SLOW);
    for (int i = 0; i < BAND; i++) {
        band_input[band_count++] = band[i];
        if (band_count == 16) {
            add_bands();
            band_count = 0;
        }
    }
}
