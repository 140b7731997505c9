#include "rc_steady.h"

#define PLATEAU_BITS 4 /* the plateau follows over 16 slices: too slowly to follow an exit down */

void rc_steady_hold(rc_steady *steady, uint32_t level, bool air) {
    uint32_t moving = level;
    for (int age = 0; age < RC_HELD_SLICES; age++) {
        uint32_t older = steady->level[age];
        steady->level[age] = moving;
        moving = older;
    }
    steady->count++;
    if (!air) {
        int32_t rise = (int32_t)(level - steady->plateau);
        steady->plateau += (uint32_t)(rise >> (steady->trough == 0 && rise > 0 ? 1 : PLATEAU_BITS));
    }
}

/* Whether `level` is at most one part in 2^bits below `mark`. */
static bool reaches(uint32_t level, uint32_t mark, uint32_t bits) {
    return level >= mark - (mark >> bits);
}

bool rc_steady_release(rc_steady *steady, bool cutting) {
    uint32_t level = steady->level[--steady->count], newest = steady->level[0], plateau = steady->plateau;
    if (steady->trough == 0) {
        /* Entry ends with the first slice that is as high as what follows. It may hold the last of the rise.
         */
        uint32_t ahead = cutting && newest < plateau ? newest : plateau;
        if (reaches(level, ahead, 5) && level > plateau / 2) {
            steady->trough = steady->plateau = ahead;
        }
        return false;
    }
    /* A long dip is part of the cut if it is shallow, or no deeper than one before it. Any dip is, once the
     * force has come back. */
    bool keep = cutting && (reaches(newest, plateau, 3) || reaches(newest, steady->trough, 5));
    for (uint32_t age = 0; age < steady->count && !keep; age++) {
        keep = reaches(steady->level[age], plateau, 5);
    }
    if (keep && level < steady->trough) {
        steady->trough = level + 1;
    } else if (!keep && !cutting && level < plateau / 4) {
        steady->trough = 0; /* what comes after air has an entry of its own */
    }
    return keep;
}
