/* Finds contact between tool and work, and pools the steady part of it. */
#ifndef RC_CUT_H
#define RC_CUT_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_steady.h"
#include "rc_sums.h"
#include "rc_zero.h"

#define RC_LONGEST_PASS_S 3600

typedef enum {
    RC_CUT_NOTHING,
    RC_CUT_WINDOW,   /* it goes on, and another window has been pooled */
    RC_CUT_BASELINE, /* it was no contact: the baseline had moved */
    RC_CUT_TOUCH,    /* the pool is complete, but the contact was too brief to be a pass */
    RC_CUT_ENDED     /* the pool is complete, or the flags say why there is none */
} rc_cut_outcome;

/* What is known of one contact. Levels are as in rc_zero.h. */
typedef struct {
    uint8_t alive, frozen; /* a bit for each axis that has answered to the cut, or has stopped moving */
    uint8_t quiet_run, heavy_run; /* how many slices in a row have been so */
    uint32_t air_run, frozen_run;
    uint32_t flags;
    uint32_t slices, area; /* how many slices touched, and the sum of their levels */
    uint32_t kept, level;  /* how many are in the pool, and their mean level */

    uint32_t shelf_slices, shelf_level; /* where the force stayed for a while before it rose further */
    rc_steady steady;
} rc_contact;

typedef struct {
    bool touching;
    bool trusted;       /* the baseline is known to be air */
    uint8_t next;       /* the slot of the slice under way */
    uint8_t flat_air;   /* a bit for each axis that has been seen to have no noise */
    uint32_t frame;     /* the low 32 bits of where the newest slice ends */
    uint32_t threshold; /* that the contact crossed */
    uint32_t last_cut;  /* the level of the cuts of late */

    const rc_chain *chain;
    rc_contact contact;
    rc_slice_level origin; /* the zero of the pool's forces */
    rc_slice_level shelf;
    rc_zero zero;
    rc_sums pool;
    rc_slice slice[RC_HELD_SLICES];
    rc_window window;
} rc_cut;

/* Drops any contact, and takes the next slice as the baseline. */
void rc_cut_forget(rc_cut *cut, bool in_air);

/* Drops all that is known of the contact so far. */
void rc_cut_restart(rc_cut *cut);

/* Takes the slice that the slicer has completed. Unless `may_end`, air does not end the contact. */
rc_cut_outcome rc_cut_step(rc_cut *cut, const rc_slicer *slicer, bool may_end);

/* Completes the pool now. If the tool still seems to cut, that raises `flags`. */
rc_cut_outcome rc_cut_stop(rc_cut *cut, const rc_slicer *slicer, uint32_t flags);

/* Notes the axes that had noise, and have stopped moving. */
void rc_cut_watch(rc_cut *cut, const rc_slicer *slicer);

#endif
