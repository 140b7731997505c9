#include "rc_span.h"

#include "rc_fixed.h"
#include "rc_math.h"
#include "rc_pass.h"

static uint32_t slow_samples(const rc_chain *chain, uint32_t frames) {
    uint32_t each = 2 * chain->slow_step << chain->decimation_bits;
    return (frames + each - 1) / each;
}

/* Of the open window, as counts * 2^RC_LEVEL_BITS. */
static int32_t window_mean(const rc_cut *cut) {
    uint32_t samples = cut->pool.open_frames >> cut->chain->decimation_bits & ~1u;
    return rc_clamp(rc_proportion(cut->pool.open.level, 1, samples), -(1 << 21), 1 << 21);
}

static void append(rc_window *window, const uint32_t *slow, uint32_t count) {
    rc_window_store(window, 0, slow, count);
    rc_window_take(window, 0, count);
}

/* The first slow samples reach back before the span. There the definitions see the window's mean, and the
 * core saw the first frame. */
static void mend_edge(rc_features *extractor) {
    rc_window *window = &extractor->cut.window;
    uint32_t offset = (uint32_t)(window_mean(&extractor->cut) - extractor->first * (1 << RC_LEVEL_BITS));
    for (uint32_t i = 0; i < RC_EDGE_SLOW; i++) {
        uint32_t slow = window->origin + ((uint32_t)window->sample[RC_WINDOW_START + i] << window->shift);
        slow += offset * (uint32_t)extractor->cut.chain->edge_weight[i];
        rc_window_store(window, RC_WINDOW_START + i, &slow, 1);
    }
}

/* The defined filter answers a little later than the core's, so it sees more of the first sample and less of
 * the last. That tells when a short stretch starts on a peak of noise. `sample` is counts * 2^RC_LEVEL_BITS.
 */
static uint64_t lag_energy(const rc_cut *cut, int32_t sample) {
    int64_t offset = rc_clamp((int64_t)sample - window_mean(cut), -(1 << 22), 1 << 22);
    return (uint64_t)rc_round_shift(offset * offset * cut->chain->lag, RC_POLE_BITS);
}

static void close_window(rc_features *extractor) {
    rc_cut *cut = &extractor->cut;
    if (cut->pool.frames == cut->pool.open_frames) {
        mend_edge(extractor);
        cut->pool.open.square += lag_energy(cut, extractor->first * (1 << RC_LEVEL_BITS));
    }
    rc_sums_close_window(&cut->pool, &cut->window, cut->chain,
                         slow_samples(cut->chain, cut->pool.open_frames));
}

static void add(rc_features *extractor, uint32_t frames) {
    rc_cut *cut = &extractor->cut;
    if (cut->pool.frames == 0) {
        rc_window_start(&cut->window, extractor->slicer.filter.slow[0]);
    }
    rc_sums_add(&cut->pool, &cut->slice[cut->next], (uint32_t)extractor->frame - frames, frames);
}

rc_cut_outcome rc_span_step(rc_features *extractor) {
    rc_cut *cut = &extractor->cut;
    const rc_chain *chain = cut->chain;
    if (cut->pool.frames >= RC_LONGEST_PASS_S * (uint32_t)chain->rate) {
        extractor->flags |= RC_FLAG_TOO_LONG;
        return RC_CUT_NOTHING;
    }
    bool full = cut->window.count >= RC_WINDOW_SLICES * rc_slice_slow(chain);
    if (full) {
        close_window(extractor);
    }
    rc_cut_watch(cut, &extractor->slicer);
    add(extractor, chain->slice_frames);
    append(&cut->window, extractor->slicer.filter.slow, rc_slice_slow(chain));
    return full ? RC_CUT_WINDOW : RC_CUT_NOTHING;
}

void rc_span_start(rc_features *extractor) {
    rc_cut_forget(&extractor->cut, false);
    rc_clear(&extractor->cut.zero.rest, sizeof extractor->cut.zero.rest);
    rc_cut_restart(&extractor->cut);
    /* Nothing of the stream before may reach the features, not even as rounding. */

    rc_clear(&extractor->slicer.filter, sizeof extractor->slicer.filter);
    rc_features_prime(extractor);
    extractor->in_span = true;
}

void rc_span_end(rc_features *extractor) {
    rc_cut *cut = &extractor->cut;
    const rc_chain *chain = cut->chain;
    rc_slicer *slicer = &extractor->slicer;
    rc_slice *slice = &cut->slice[cut->next];
    uint32_t frames = slicer->filled % chain->slice_frames;
    if (cut->pool.frames == 0) {
        return;
    }
    if (frames > 0) {
        uint32_t copy[RC_BLOCK_SAMPLES], count = slicer->filter.place >> chain->decimation_bits & ~1u;
        for (uint32_t i = 0; i < count; i++) { /* the slow samples still need the block */
            copy[i] = slicer->filter.block[i];
        }
        if (count > 0) {
            rc_filter_run(&slicer->filter, chain, copy, copy + count, &slice->power);
        }
        rc_moments_gather(&slicer->filter.probes, chain, &slice->power, false);
        add(extractor, frames);
    }
    cut->pool.open.square -=
        lag_energy(cut, (int32_t)slicer->filter.low_pass.output[1] >> (RC_SAMPLE_BITS - RC_LEVEL_BITS));

    /* The last slow samples reach past the span, where the definitions see the window's mean again. */
    int16_t pad[RC_MAX_CHANNELS];
    uint8_t clipped = slicer->clipped;
    pad[0] = pad[1] = pad[2] =
        (int16_t)rc_clamp(rc_round_shift(window_mean(cut), RC_LEVEL_BITS), INT16_MIN, INT16_MAX);
    for (uint32_t left = slow_samples(chain, frames) + RC_EDGE_SLOW; left > 0;) {
        rc_slicer_push(slicer, chain, pad, 0, chain->slice_frames, slice);
        uint32_t count = left < rc_slice_slow(chain) ? left : rc_slice_slow(chain);
        append(&cut->window, slicer->filter.slow, count);
        left -= count;
    }
    slicer->clipped = clipped;
    close_window(extractor);
    rc_features_prime(extractor);
}
