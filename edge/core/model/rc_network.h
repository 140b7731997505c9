/* From the values of a model's inputs to Ra. */
#ifndef RC_NETWORK_H
#define RC_NETWORK_H

#include <stdint.h>

#include "rc_image.h"

#define RC_RA_FLOOR_DIVISOR 10 /* no estimate is less than the least trained Ra over this */

typedef struct {
    int32_t ra, low, high; /* micrometres * 10^RC_RA_DECIMALS, with the 90 % interval */
    uint32_t flags;
} rc_estimate;

/* An Ra times ratio / 2^RC_RATIO_BITS, rounded, and held within 1 to INT32_MAX. */
int32_t rc_times_ratio(int32_t ra, uint32_t ratio);

/* A number as the network sees it: centred, scaled, and * 2^RC_UNIT_BITS. Not for a category. */
int32_t rc_network_column(const rc_input *input, int32_t value);

/* The network's Ra, moved by any measured setting that the values fall in. `values` has one for each of the
 * image's inputs. */
void rc_network_estimate(const rc_image *image, const int32_t *values, rc_estimate *estimate);

/* The same for each of `rows`. */
void rc_network_predict(const rc_image *image, const int32_t *values, uint32_t rows, rc_estimate *estimates);

#endif
