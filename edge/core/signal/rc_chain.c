#include "rc_chain.h"

#include "rc_fixed.h"

#define HIGHEST_RATE 20000
#define LONGEST_STEP 10

uint32_t rc_slice_slow(const rc_chain *chain) {
    return chain->strokes > 0 ? RC_SLICE_SLOW / 2 : RC_SLICE_SLOW;
}

/* Only what indexes, divides or shifts is checked. Coefficients go into unsigned arithmetic, which may wrap.
 */
bool rc_chain_is_sound(const rc_chain *chain) {
    uint32_t bits = chain->decimation_bits, step = chain->slow_step, block = chain->block_frames;
    if ((uint32_t)chain->rate - 1 >= HIGHEST_RATE || bits > 2 || step - 1 >= LONGEST_STEP) {
        return false;
    }
    uint32_t slow_frames = 2 * step << bits;
    return chain->slow_shift < 16 && chain->strokes <= RC_MAX_STROKES &&
           chain->slice_frames == rc_slice_slow(chain) * slow_frames && block >> bits <= RC_BLOCK_SAMPLES &&
           (block == slow_frames || block == RC_SLICE_SLOW / 2 * slow_frames);
}
