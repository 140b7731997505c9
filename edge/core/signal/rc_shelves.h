/* Shelves: levels at which the load stayed for a while on its way up.
 *
 * A spindle that starts, or a jet of coolant, shakes the sensor as a light cut would. It shows for what it is
 * when a cut stands on top of it, and the load then comes back to it. Its shelf is then the cut's zero.
 */
#ifndef RC_SHELVES_H
#define RC_SHELVES_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_air.h"

#define RC_MAX_SHELVES 3 /* a spindle, coolant, and the cut itself */

typedef struct {
    rc_load load;
    uint32_t level, force;
    uint32_t end;          /* the slice of the contact at which the load left it */
    uint32_t slices_on;    /* spent on it, before and after the rise */
    uint32_t slices_above; /* spent well above it */
} rc_shelf;

/* Slices in a row whose levels are alike. */
typedef struct {
    uint32_t level, slices;
} rc_plateau;

typedef struct {
    uint32_t count;
    rc_plateau plateau;             /* the one that the newest slice is in */
    uint32_t pause_end;             /* the slice that ended the last plateau, a shelf or not, or 0 */
    rc_load pause_load;             /* on that plateau */
    rc_shelf shelf[RC_MAX_SHELVES]; /* the lowest first */
} rc_shelves;

/* Takes the newest slice of `air`, which is slice `number` of the contact. Levels that differ by less than
 * `slack` are alike, however small they are. */
void rc_shelves_add(rc_shelves *shelves, const rc_air *air, uint32_t number, uint32_t level, uint32_t slack);

/* The shelf that `load` has come back to, after at least `min_above` slices well above it, or NULL. */
const rc_shelf *rc_shelves_match(const rc_shelves *shelves, const rc_air *air, const rc_load *load,
                                 uint32_t min_above);

#endif
