#include "rc_network.h"

#include <stdbool.h>

#include "rc_fixed.h"
#include "rc_math.h"

#define ONE ((int32_t)1 << RC_UNIT_BITS)
#define LARGEST (128 * ONE - 1)
#define TO_LOG_UNIT ((int32_t)1 << (RC_LOG_BITS - RC_UNIT_BITS))
#define LOG2_E 24204406 /* * 2^RC_LOG_BITS */

/* A sum of products, rounded back to a column's unit and range. */
static int32_t narrow(int64_t sum, uint32_t shift) {
    return rc_clamp(rc_round_shift(sum, shift), -LARGEST, LARGEST);
}

/* The bias at index `row` of the weights, plus those after it times `count` columns. */
static int64_t weighted_sum(const rc_weights *weights, uint32_t row, const int32_t *columns, uint32_t count) {
    int64_t sum = (int64_t)rc_weight(weights, row) * ONE;
    for (uint32_t i = 0; i < count; i++) {
        sum += rc_multiply(rc_weight(weights, ++row), columns[i]);
    }
    return sum;
}

/* 1 / (1 + e^-|z|), mirrored for a negative z. */
static int32_t sigmoid(int32_t z) {
    int64_t exponent = rc_round_shift(rc_multiply(z < 0 ? -z : z, LOG2_E), RC_UNIT_BITS);
    int32_t tail = rc_exp2(rc_clamp(((int32_t)RC_UNIT_BITS << RC_LOG_BITS) - exponent, INT32_MIN, INT32_MAX));
    /* ONE * ONE / (ONE + tail), rounded down. */
    uint32_t divisor = (uint32_t)(ONE + tail);
    int32_t upper = rc_proportion((uint64_t)ONE * ONE - divisor / 2, 1, divisor);
    return z < 0 ? ONE - upper : upper;
}

int32_t rc_network_column(const rc_input *input, int32_t value) {
    int32_t raw = input->log ? rc_log2(value < 1 ? 1u : (uint32_t)value) : value;
    return narrow(((int64_t)raw - input->centre) * input->gain, input->shift);
}

/* Fills the columns, and tells whether every value is in its range. */
static bool scale_inputs(const rc_image *image, const int32_t *values, int32_t *column) {
    bool in_range = true;
    for (uint32_t i = 0; i < image->inputs; i++) {
        const rc_input *input = rc_image_input(image, i);
        int32_t value = values[i];
        in_range = in_range && value >= input->low && value <= input->high;
        for (uint32_t level = 0; level < input->levels; level++) {
            *column++ = (uint32_t)value == level ? ONE : 0;
        }
        if (input->levels == 0) {
            *column++ = rc_network_column(input, value);
        }
    }
    return in_range;
}

static bool is_novel(const rc_image *image, uint32_t row, const int32_t *columns) {
    rc_weights weights = rc_image_weights(image);
    uint64_t distance_squared = 0; /* 32 squares of 27 bits */
    for (uint32_t count = 1; count <= image->columns; row += ++count) {
        int32_t whitened = narrow(weighted_sum(&weights, row, columns, count), image->novelty_shift);
        distance_squared += (uint64_t)rc_multiply(whitened, whitened);
    }
    return distance_squared > (uint64_t)image->novelty_bound * image->novelty_bound;
}

static int64_t roughness(const rc_image *image, int32_t z) {
    if (image->output == RC_OUTPUT_EXP) {
        return rc_exp2(rc_clamp(((int64_t)z + image->offset) * TO_LOG_UNIT, INT32_MIN, INT32_MAX));
    }
    int32_t fraction = image->output == RC_OUTPUT_SIGMOID ? sigmoid(z) : z;
    return image->offset + rc_round_shift((int64_t)image->span * fraction, RC_UNIT_BITS);
}

int32_t rc_times_ratio(int32_t ra, uint32_t ratio) {
    return rc_clamp(rc_round_shift((int64_t)ra * ratio, RC_RATIO_BITS), 1, INT32_MAX);
}

static bool is_within(const rc_image *image, const rc_measured_setting *setting, const int32_t *values) {
    const rc_range *range = (const rc_range *)(setting + 1);
    for (uint32_t inputs = rc_image_extension(image)->ranged_inputs; inputs != 0; inputs >>= 1, values++) {
        if (inputs & 1u) {
            if (*values < range->low || *values > range->high) {
                return false;
            }
            range++;
        }
    }
    return true;
}

/* The first measured setting that holds these values, or else one that changes nothing. */
static rc_measured_setting measured_at(const rc_image *image, const int32_t *values) {
    for (uint32_t index = 0; index < rc_image_extension(image)->measured_settings; index++) {
        const rc_measured_setting *setting = rc_image_measured_setting(image, index);
        if (is_within(image, setting, values)) {
            return *setting;
        }
    }
    return (rc_measured_setting){1u << RC_RATIO_BITS, image->interval_low, image->interval_high, 0};
}

void rc_network_estimate(const rc_image *image, const int32_t *values, rc_estimate *estimate) {
    int32_t columns[RC_MAX_INPUTS];
    bool in_range = scale_inputs(image, values, columns);
    rc_weights weights = rc_image_weights(image);
    uint32_t width = image->columns;
    uint32_t next = image->hidden * (width + 1);
    int64_t sum = weighted_sum(&weights, next, columns, width);
    next += width + 1;
    for (uint32_t unit = 0; unit < image->hidden; unit++) {
        int32_t z = narrow(weighted_sum(&weights, unit * (width + 1), columns, width), image->hidden_shift);
        sum += rc_multiply(rc_weight(&weights, next++), sigmoid(z));
    }
    int64_t ra = roughness(image, narrow(sum, image->output_shift));

    /* A linear output can fall to zero and below, where no surface is. */
    int32_t least = rc_proportion((uint32_t)image->ra_low + RC_RA_FLOOR_DIVISOR / 2, 1, RC_RA_FLOOR_DIVISOR);
    int32_t clamped = rc_clamp(ra, least, INT32_MAX);
    rc_measured_setting measured = measured_at(image, values);
    estimate->ra = rc_times_ratio(clamped, measured.ratio);
    estimate->low = rc_times_ratio(estimate->ra, measured.interval_low);
    estimate->high = rc_times_ratio(estimate->ra, measured.interval_high);
    estimate->flags = image->flags | measured.flags | (in_range && clamped == ra ? 0 : RC_FLAG_OUT_OF_RANGE) |
                      (is_novel(image, next, columns) ? RC_FLAG_NEW_COMBINATION : 0);
}

void rc_network_predict(const rc_image *image, const int32_t *values, uint32_t rows, rc_estimate *estimates) {
    for (; rows > 0; rows--, values += image->inputs) {
        rc_network_estimate(image, values, estimates++);
    }
}
