/* The signal chain's part of a model image, designed for one sample rate by roughcast_codegen.chain.
 *
 * The stream is cut into slices of 40 ms (20 ms in stroke mode). Within them it runs at three rates: the
 * board's; a middle rate of 2 to 5 kHz, where the low-pass is; and 250 Hz, the "slow" samples of the bands.
 */
#ifndef RC_CHAIN_H
#define RC_CHAIN_H

#include <stdbool.h>
#include <stdint.h>

#define RC_SLICE_FRAMES 800 /* most frames in a slice, */
#define RC_SLICE_SLOW 10    /* and slow samples */
#define RC_BLOCK_SAMPLES 50 /* most middle-rate samples that are filtered at once */
#define RC_WINDOW_SLICES 50
#define RC_MAX_STROKES 8
#define RC_HALVING_TAPS 32
#define RC_HALVING_LEAD 15 /* of those taps, how many come before the sample that they are centred on */
#define RC_PACKET_LEVELS 4
#define RC_PACKET_TAPS 8
#define RC_EDGE_SLOW 3 /* slow samples that reach across an end of a stretch */
#define RC_LAGS 3      /* of the high-passed signal's autocorrelation */
#define RC_SLOW_PROBES 3
#define RC_MOMENT_HZ 1024 /* the unit of frequency in a moment */

/* Fraction bits. */
#define RC_SAMPLE_BITS 6 /* of counts at the middle rate: the gain of decimating by 4 */
#define RC_LEVEL_BITS 4  /* of counts once they are pooled */
#define RC_SECTION_BITS 9
#define RC_POLE_BITS 8
#define RC_PROBE_WEIGHT_BITS 12
#define RC_SLOW_WEIGHT_BITS 30

/* Two poles: the weights of the input and of the last two outputs. They add up to 1. */
typedef struct {
    uint32_t input, newer, older;
} rc_section;

typedef struct {
    int32_t rate;            /* frames a second */
    uint8_t features;        /* a bit for each rc_feature that must be computed */
    uint8_t decimation_bits; /* a middle-rate sample stands for 2^this frames */
    uint8_t slow_step;       /* middle-rate samples in 2 ms */
    uint8_t slow_shift;      /* takes most of the gain off the decimator to 500 Hz */
    uint8_t pole;            /* of the probes' high-pass */
    uint8_t path;     /* to the chosen band: a bit for each level, the first lowest, set for a high-pass */
    uint16_t strokes; /* 0 outside stroke mode */
    uint16_t slice_frames, block_frames;
    uint16_t spark_outs[2]; /* the fewest and the most in training */
    uint32_t part_gap;      /* slices */
    uint32_t least_frames;  /* a pass with fewer is too short, */
    uint32_t usual_frames;  /* or much shorter than those trained on */
    uint32_t trained_noise; /* in the unit of forces; 0: unknown */

    rc_section section[2];
    int16_t weight[RC_LAGS][2];            /* what each lag adds to the variance, and to the moment */
    int16_t slow_probe[RC_SLOW_PROBES][2]; /* the pole of each, and what it adds to the moment */
    int16_t edge_weight[RC_EDGE_SLOW];
    int16_t lag; /* how much later than the core's the defined filter answers, in middle-rate samples * 2^8 */
    int16_t halving[RC_HALVING_TAPS];
    int16_t packet[2][RC_PACKET_TAPS]; /* low-pass and high-pass */
} rc_chain;

/* Slow samples in a slice. */
uint32_t rc_slice_slow(const rc_chain *chain);

/* Whether the extractor can run this chain without leaving its arrays or dividing by zero. */
bool rc_chain_is_sound(const rc_chain *chain);

#endif
