#include "rc_shelves.h"

#include "rc_fixed.h"

#define MIN_SHELF_SLICES 6
#define PLATEAU_BITS 3 /* a plateau's level is that of its first 8 slices, so it cannot follow a ramp */
#define PLATEAU_TOLERANCE(level) ((level) / 8)
#define SHELF_TOLERANCE(level) ((level) / 4)
#define WELL_ABOVE(level) ((level) + (level) / 2)

/* The plateau has ended at slice `number`. A stretch of a ramp is brief beside the rise before it. */
static void note_plateau(rc_shelves *shelves, const rc_air *air, uint32_t number, uint32_t slack) {
    const rc_plateau *plateau = &shelves->plateau;
    rc_shelf *shelf = shelves->count > 0 ? &shelves->shelf[shelves->count - 1] : NULL;
    if (plateau->slices < MIN_SHELF_SLICES) {
        return;
    }
    /* The plateau's last slices may hold the first of the rise. */
    shelves->pause_load = rc_air_recent_mean(air, rc_least(plateau->slices - 3, RC_RECENT_LOADS - 4), 2);
    shelves->pause_end = number;
    bool same = shelf && shelf->slices_above == 0 &&
                rc_difference(plateau->level, shelf->level) <= PLATEAU_TOLERANCE(shelf->level);
    if (!same) {
        /* In noise, a ramp looks like a flight of small steps. */
        bool higher = !shelf || plateau->level > WELL_ABOVE(shelf->level) + 3 * slack;
        if (!higher || 2 * plateau->slices < number - (shelf ? shelf->end : 0) ||
            shelves->count == RC_MAX_SHELVES) {
            return;
        }
        shelf = &shelves->shelf[shelves->count++];
        shelf->level = plateau->level;
        shelf->slices_on = plateau->slices;
    }
    shelf->load = shelves->pause_load;
    shelf->force = rc_air_distance(air, &shelf->load, &air->zero);
    shelf->end = number;
}

void rc_shelves_add(rc_shelves *shelves, const rc_air *air, uint32_t number, uint32_t level, uint32_t slack) {
    rc_plateau *plateau = &shelves->plateau;
    if (rc_difference(level, plateau->level) > PLATEAU_TOLERANCE(plateau->level) + slack) {
        note_plateau(shelves, air, number, slack);
        plateau->slices = 0;
    }
    if (plateau->slices < 1 << PLATEAU_BITS) {
        plateau->level =
            (uint32_t)rc_follow((int32_t)plateau->level, (int32_t)level, plateau->slices, PLATEAU_BITS);
    }
    plateau->slices++;

    for (rc_shelf *shelf = shelves->shelf; shelf != shelves->shelf + shelves->count; shelf++) {
        if (level > WELL_ABOVE(shelf->level)) { /* chatter raises the level too, but it adds no force */
            shelf->slices_above +=
                2 * rc_air_distance(air, rc_air_recent(air, 0), &shelf->load) > shelf->force;
        } else {
            shelf->slices_on += rc_difference(level, shelf->level) <= SHELF_TOLERANCE(shelf->level);
        }
    }
}

const rc_shelf *rc_shelves_match(const rc_shelves *shelves, const rc_air *air, const rc_load *load,
                                 uint32_t min_above) {
    for (uint32_t i = shelves->count; i-- > 0;) {
        const rc_shelf *shelf = &shelves->shelf[i];
        int32_t deviation = shelf->load.deviation;
        if (shelf->slices_above >= min_above && 2 * load->deviation >= deviation &&
            load->deviation <= 2 * deviation &&
            rc_air_distance(air, load, &shelf->load) <=
                SHELF_TOLERANCE(shelf->level) + rc_air_threshold(air)) {
            return shelf;
        }
    }
    return NULL;
}
