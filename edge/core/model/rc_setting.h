/* Tells whether two passes were made at the same setting of the machine, give or take a little. */
#ifndef RC_SETTING_H
#define RC_SETTING_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_network.h"

#define RC_SETTING_PLACES 8

/* A job's parameters, coarsely. Few models have more than there are places; the rest are added to those. */
typedef struct {
    int8_t step[RC_SETTING_PLACES];
} rc_setting;

/* `values` has one for each of the image's inputs. */
void rc_setting_init(rc_setting *setting, const rc_image *image, const int32_t *values);

bool rc_setting_matches(const rc_setting *a, const rc_setting *b);

#endif
