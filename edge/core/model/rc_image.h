/* The model image: little-endian 32-bit words, read in place. This file is its definition.
 *
 *   rc_image | rc_input[inputs] | weights | NUL-terminated text | CRC-32, each padded to a word
 *
 * The weights are rows, each a bias and then its weights: one row for each hidden unit, over the columns;
 * the output's row, over the columns and then the hidden units; and the rows of the triangular matrix
 * that whitens the columns, row i over the first i + 1 of them.
 */
#ifndef RC_IMAGE_H
#define RC_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#include "rc_chain.h"
#include "rc_tables.h"

#define RC_IMAGE_MAGIC 0x4d494352u /* "RCIM" */
#define RC_IMAGE_VERSION 1

/* Columns and activations are numbers * 2^RC_UNIT_BITS, held within +-128. With weights within
 * +-2^RC_WEIGHT_BITS, the longest row (97 terms) sums to less than 2^62. */
#define RC_UNIT_BITS 20
#define RC_WEIGHT_BITS 28
#define RC_RATIO_BITS 16
#define RC_MAX_DECIMALS 15 /* either way */

typedef enum {
    RC_OK,
    RC_NOT_AN_IMAGE,
    RC_UNKNOWN_VERSION, /* made for another release of the core */
    RC_CORRUPT,
    RC_LIMIT_IMPLAUSIBLE, /* far from the trained Ra, as when microinches are meant */
    RC_LIMITS_CROSSED,
    RC_UNKNOWN_LEVEL
} rc_status;

typedef enum { RC_INPUT_PARAMETER, RC_INPUT_CATEGORY, RC_INPUT_FEATURE, RC_INPUT_SIGNAL } rc_input_kind;
typedef enum { RC_OUTPUT_LINEAR, RC_OUTPUT_SIGMOID, RC_OUTPUT_EXP } rc_output_kind;

typedef struct {
    int32_t low, high;    /* the valid range */
    int32_t centre, gain; /* column = (value - centre) * gain / 2^shift */
    uint8_t shift;
    uint8_t log;     /* whether rc_log2(value) takes the value's place there */
    int8_t decimals; /* a value is the number * 10^decimals; 0 for a signal, which only the host scales */
    uint8_t kind;    /* rc_input_kind */
    uint8_t feature; /* rc_feature, for a feature */
    uint8_t levels;  /* for a category, whose value is the index of a level; else 0 */
    uint16_t text;   /* offset in the image of its name, then its unit, then each level */
} rc_input;

typedef struct {
    uint32_t magic, version;
    uint32_t size; /* bytes, the CRC included */
    uint32_t id;   /* names the model, whatever the rate */
    uint32_t inputs, columns, hidden;
    uint32_t output;                                    /* rc_output_kind */
    uint32_t hidden_shift, output_shift, novelty_shift; /* fraction bits of each group of weights */
    uint32_t short_weights;                             /* 1: they are int16_t; 0: int32_t */
    int32_t offset, span; /* in the unit of Ra; for exp, offset is its log2 * 2^RC_UNIT_BITS */
    uint32_t interval_low, interval_high; /* ratios to Ra * 2^RC_RATIO_BITS */
    uint32_t novelty_bound;               /* Mahalanobis distance * 2^RC_UNIT_BITS */
    int32_t ra_low, ra_high;              /* the trained range */
    uint32_t most_passes_since_dressing;  /* 0: unknown */
    uint32_t flags;                       /* raised on every reading */
    rc_chain chain;
} rc_image;

/* Call this before anything else reads an image. `size` may be more than the image needs. */
rc_status rc_image_check(const rc_image *image, size_t size);

const rc_input *rc_image_input(const rc_image *image, uint32_t index);
int32_t rc_image_weight(const rc_image *image, uint32_t index);

/* UTF-8, as the user wrote it. */
const char *rc_image_name(const rc_image *image, uint32_t index);
const char *rc_image_unit(const rc_image *image, uint32_t index);
const char *rc_image_level(const rc_image *image, uint32_t index, uint32_t level);

#endif
