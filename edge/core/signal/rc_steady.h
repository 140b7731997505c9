/* Tells the steady part of a cut from its entry and exit, by holding each slice back until those after it
 * are known. */
#ifndef RC_STEADY_H
#define RC_STEADY_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_window.h"

typedef struct {
    uint32_t count;   /* slices that are held */
    uint32_t plateau; /* the level of the cut of late */
    uint32_t trough;  /* the lowest level in the steady part; 0 until the force has stopped rising */
    uint32_t level[RC_HELD_SLICES]; /* the newest first */
} rc_steady;

/* `air` says that the tool seems not to touch. */
void rc_steady_hold(rc_steady *steady, uint32_t level, bool air);

/* Lets go of the oldest slice, and returns whether it is steady. `cutting`: the cut seems to go on. */
bool rc_steady_release(rc_steady *steady, bool cutting);

#endif
