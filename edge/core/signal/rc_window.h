/* The slow samples of a window, and the energies of their bands. */
#ifndef RC_WINDOW_H
#define RC_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_chain.h"

#define RC_HELD_SLICES                                                                                       \
    8 /* a slice waits until this many are there, in case it proves to be entry or exit                      \
       */

/* The room for samples: those of the held slices, then the window's, with the halving filter's reach on
 * either side. The last window of a span has a slice and an edge more than the others. */
#define RC_WINDOW_START 95
#define RC_WINDOW_ROOM 622

/* All of 0-62.5 Hz; the half of it that holds the chosen band; that band. */
typedef enum { RC_BAND_ALL, RC_BAND_HALF, RC_BAND_CHOSEN, RC_BAND_COUNT } rc_band;

/* A sample is held as (slow - origin) / 2^shift, and the shift grows when one does not fit. */
typedef struct {
    uint32_t origin, shift, count;
    int16_t sample[RC_WINDOW_ROOM];
} rc_window;

/* Empties the window, for samples near `origin`. */
void rc_window_start(rc_window *window, uint32_t origin);

/* Stores slow samples from `place` on. The slice in a slot is held at slot * RC_SLICE_SLOW. */
void rc_window_store(rc_window *window, uint32_t place, const uint32_t *slow, uint32_t count);

/* Adds the samples held at `place` to the window. */
void rc_window_take(rc_window *window, uint32_t place, uint32_t count);

/* Empties the window, of which the first `count` samples lie in the stretch and the rest just after it.
 * Adds to the moment, and to the band energies unless they are NULL. */
void rc_window_close(rc_window *window, const rc_chain *chain, uint32_t count, uint64_t *moment,
                     uint64_t *energy);

#endif
