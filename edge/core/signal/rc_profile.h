/* What the passes of a model's training were like. It is part of the model image, and is filled by
 * roughcast_codegen.profile. All zeros means that nothing is known. */
#ifndef RC_PROFILE_H
#define RC_PROFILE_H

#include <stdint.h>

#define RC_PROFILE_BITS 12 /* fraction bits of a share */

typedef struct {
    uint16_t min_vibration, max_vibration; /* as shares of the level */
    uint16_t max_swing;                    /* of the level within the steady part, as a share of it */
    uint16_t min_steady;                   /* the steady part's share of the contact */
    uint8_t min_levels, max_levels;        /* cutting levels in one contact: over 1 for a plunge cycle */
    uint8_t repeats;                       /* 1 if passes followed each other as closely as strokes do */
    uint8_t reserved;
} rc_profile;

#endif
