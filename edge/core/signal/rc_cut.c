#include "rc_cut.h"

#include "rc_fixed.h"

/* In slices. */
#define AIR_TO_END 6 /* longer than the gap between two milling teeth, shorter than a table's reversal */
#define AIR_TO_END_STROKE 3
#define AIR_TO_JUDGE 4 /* the zero, if the pass is stopped from outside */
#define HEAVY_TO_RESTART 6
#define HEAVY_TO_RESTART_STROKE 2
#define FROZEN_TO_DEAD 6
#define YOUNG 40 /* contact, whose entry may pause and go on */
#define MIN_SHELF 3
#define LASTING_SHELF 8

#define LEVEL_BITS 5
#define WELL_BELOW(level) ((level) / 8 * 5)
#define BELOW(level) ((level) - (level) / 4)

static void empty_pool(rc_cut *cut) {
    rc_clear(&cut->pool, sizeof cut->pool);
    cut->window.count = cut->contact.kept = cut->contact.level = cut->contact.steady.trough = 0;
    cut->contact.heavy_run = 0;
}

void rc_cut_restart(rc_cut *cut) {
    rc_clear(&cut->contact, sizeof cut->contact);
    empty_pool(cut);
    cut->origin = cut->zero.rest;
}

void rc_cut_forget(rc_cut *cut, bool in_air) {
    cut->touching = false;
    cut->trusted = in_air;
    cut->flat_air = cut->zero.seen = cut->zero.seen_here = cut->zero.settling_margin = 0;
}

static void close_window(rc_cut *cut) {
    rc_sums_close_window(&cut->pool, &cut->window, cut->chain, cut->window.count);
}

/* Adds to the pool the slice that came `age` slices before the newest. */
static void keep(rc_cut *cut, uint32_t age) {
    rc_contact *contact = &cut->contact;
    uint32_t slot = (cut->next - 1 - age) % RC_HELD_SLICES, frames = cut->chain->slice_frames;
    uint32_t level = contact->steady.level[age];
    rc_sums_add(&cut->pool, &cut->slice[slot], cut->frame - (age + 1) * frames, frames);
    rc_window_take(&cut->window, slot * RC_SLICE_SLOW, rc_slice_slow(cut->chain));
    contact->level =
        (uint32_t)rc_follow((int32_t)contact->level, (int32_t)level, contact->kept++, LEVEL_BITS);
    if (contact->shelf_slices < MIN_SHELF && level <= contact->level + contact->level / 32) {
        cut->shelf = cut->slice[slot].load;
        contact->shelf_level = level;
    }
}

/* Passes the oldest held slice to the pool, or drops it. Returns whether that completed a window. */
static bool release(rc_cut *cut, bool cutting) {
    bool steady = rc_steady_release(&cut->contact.steady, cutting);
    bool full = cut->window.count >= RC_WINDOW_SLICES * rc_slice_slow(cut->chain);
    if (full || !steady) {
        close_window(cut);
    }
    if (steady) {
        keep(cut, cut->contact.steady.count);
    }
    return full && steady;
}

/* If the force stays well above what has been pooled, that was a slow entry, a rub or a jet of coolant. */
static void watch_for_rise(rc_cut *cut, uint32_t level) {
    rc_contact *contact = &cut->contact;
    uint32_t pooled = contact->level, margin = contact->slices < YOUNG ? pooled / 8 : pooled / 2;
    bool stroke = cut->chain->strokes > 0 && level > 2 * pooled;
    if (contact->kept == 0 || level <= pooled + margin) {
        contact->heavy_run = 0;
    } else if (++contact->heavy_run >= (stroke ? HEAVY_TO_RESTART_STROKE : HEAVY_TO_RESTART)) {
        contact->shelf_slices = contact->shelf_slices < MIN_SHELF ? contact->kept : contact->shelf_slices;
        empty_pool(cut);
    }
}

/* The level of a shelf that is low enough to be a new baseline, or 0. */
static uint32_t low_shelf(const rc_contact *contact) {
    bool low =
        contact->shelf_slices >= MIN_SHELF && contact->shelf_level < WELL_BELOW(contact->steady.plateau);
    return low ? contact->shelf_level : 0;
}

void rc_cut_watch(rc_cut *cut, const rc_slicer *slicer) {
    rc_contact *contact = &cut->contact;
    uint32_t frozen = ~(slicer->moved | cut->flat_air) & slicer->present;
    contact->frozen_run = frozen ? contact->frozen_run + 1 : 0;
    contact->frozen |= contact->frozen_run >= FROZEN_TO_DEAD ? frozen : 0;
}

/* What seemed to be contact is air, so the baseline was taken in a cut or, if the step is slight, in coolant.
 */
static rc_cut_outcome give_up(rc_cut *cut) {
    bool slight = cut->contact.steady.plateau < BELOW(cut->last_cut);
    rc_cut_forget(cut, slight);
    rc_cut_restart(cut);
    cut->contact.flags = slight ? 0 : RC_FLAG_NO_ZERO;
    return slight ? RC_CUT_BASELINE : RC_CUT_ENDED;
}

/* `after` is the air after the cut, or the baseline if that has not been seen. */
static rc_cut_outcome complete(rc_cut *cut, const rc_slice_level *after) {
    rc_contact *contact = &cut->contact;
    rc_steady *steady = &contact->steady;
    uint32_t held = steady->count;
    while (steady->count > 0) {
        release(cut, false);
    }
    if (cut->chain->strokes > 0 && contact->kept == 0 && held > 0) { /* its top is all it has */
        uint32_t top = 0;
        while (held-- > 0) {
            top = steady->level[held] > steady->level[top] ? held : top;
        }
        keep(cut, top);
    }
    close_window(cut);

    uint32_t shift = rc_zero_shift(&cut->zero, after, &cut->origin), shelf = low_shelf(contact);
    uint32_t from_shelf = rc_zero_shift(&cut->zero, after, &cut->shelf);
    if (shelf > 0 && 3 * from_shelf < shift) { /* the force came back to it, so it was the baseline */
        cut->origin = cut->shelf;
        shift = from_shelf + shelf / 4; /* unless it was a lighter cut, which a high shelf may well be */
    } else if (contact->shelf_slices >= LASTING_SHELF && shelf > shift) {
        shift = shelf;
    }
    contact->flags |= contact->kept > 0 && shift > contact->level / 8 ? RC_FLAG_ZERO_SHIFT : 0;

    /* A touch is worth less than 4.5 slices on its plateau. */
    bool faint = steady->plateau < 2 * cut->threshold, brief = contact->area < steady->plateau / 2 * 9;
    return faint ? RC_CUT_BASELINE : brief ? RC_CUT_TOUCH : RC_CUT_ENDED;
}

/* Whether the last `slices` were air, and the force has stopped falling. */
static bool has_settled(const rc_contact *contact, uint32_t slices) {
    const rc_steady *steady = &contact->steady;
    return contact->air_run >= slices && steady->level[slices - 1] <= steady->level[0] + steady->plateau / 32;
}

rc_cut_outcome rc_cut_stop(rc_cut *cut, const rc_slicer *slicer, uint32_t flags) {
    rc_contact *contact = &cut->contact;
    if (contact->quiet_run >= 2) {
        return give_up(cut);
    }
    /* A recording may end within a slice of the cut's end. */
    const rc_slice_level *newest = &cut->slice[(cut->next - 1u) % RC_HELD_SLICES].load;
    uint32_t level = contact->steady.level[0], frames = cut->chain->slice_frames;
    if (slicer->filled < frames && 4 * slicer->filled >= frames) {
        rc_slice_level glimpse = *newest;
        for (int axis = 0; axis < RC_AXIS_COUNT; axis++) {
            glimpse.of[axis] =
                rc_proportion((uint64_t)(int64_t)cut->slice[cut->next].load.of[axis], frames, slicer->filled);
        }
        level = rc_zero_level(&cut->zero, &glimpse);
    }
    uint32_t lowest = contact->steady.trough ? contact->steady.trough : contact->steady.plateau;
    bool cutting = contact->air_run < AIR_TO_END_STROKE && level >= BELOW(lowest);
    rc_cut_outcome outcome = complete(cut, has_settled(contact, AIR_TO_JUDGE) ? newest : &cut->origin);
    flags = cutting ? flags : 0;
    contact->flags |= flags;
    /* Slight contact that is still there is more likely a baseline that has stepped. */
    return flags && contact->steady.plateau < cut->last_cut / 8 ? RC_CUT_BASELINE : outcome;
}

static rc_cut_outcome end(rc_cut *cut, const rc_slice_level *after) {
    rc_cut_outcome outcome = complete(cut, after);
    if (outcome == RC_CUT_ENDED) {
        cut->trusted = !(cut->contact.flags & RC_FLAG_ZERO_SHIFT);
    }
    cut->last_cut -= cut->last_cut / 8;
    if (cut->contact.level > cut->last_cut) {
        cut->last_cut = cut->contact.level;
    }
    cut->touching = false;
    cut->zero.seen_here = 0;
    rc_zero_follow(&cut->zero, after, cut->zero.jitter);
    cut->zero.settling_margin = cut->contact.level / 8;
    return outcome;
}

/* Whether the load vibrates no more than air does. */
static bool is_calm(const rc_cut *cut, const rc_slice_level *load) {
    int32_t noise = cut->zero.rest.of[RC_DEVIATION];
    return load->of[RC_DEVIATION] <= noise + (noise >> 1) + cut->chain->slice_frames;
}

/* Whether the load is more like air than the baseline is: much quieter or, without vibration to go by, much
 * nearer 0 counts. */
static bool is_quieter(const rc_cut *cut, const rc_slice_level *load, bool calm) {
    static const rc_slice_level nothing = {{0}};
    const rc_zero *zero = &cut->zero;
    return 2 * load->of[RC_DEVIATION] < zero->rest.of[RC_DEVIATION] ||
           (calm && !cut->trusted &&
            4 * rc_zero_shift(zero, load, &nothing) < rc_zero_shift(zero, &zero->rest, &nothing));
}

/* Follows the baseline through a slice of air, or starts a contact. */
static void wait_for_contact(rc_cut *cut, const rc_slicer *slicer, const rc_slice_level *load,
                             uint32_t level) {
    rc_zero *zero = &cut->zero;
    /* After a start in mid-cut the threshold is as high as the cut is rough, and might hide its end. */
    bool hushed = !cut->trusted && 4 * load->of[RC_DEVIATION] < zero->rest.of[RC_DEVIATION];
    cut->threshold = rc_zero_threshold(zero, cut->chain) >> (hushed ? 2 : 0);
    if (zero->seen == 0 || level <= cut->threshold) {
        rc_zero_follow(zero, load, level);
        cut->flat_air |= ~slicer->moved;
    } else {
        cut->touching = true;
        rc_cut_restart(cut);
        rc_window_start(&cut->window, slicer->filter.slow[0]);
    }
}

static void note_cutting(rc_cut *cut, const rc_slicer *slicer, const rc_slice_level *load, uint32_t level,
                         bool calm) {
    rc_contact *contact = &cut->contact;
    contact->slices++;
    contact->area += contact->area >> 31 ? 0 : level;
    /* A side force may well be nil, but a normal force that is only noise is a loose cable. */
    uint32_t normal = rc_magnitude(load->of[RC_AXIS_NORMAL] - cut->zero.rest.of[RC_AXIS_NORMAL]);
    bool idle = calm && rc_weigh(normal, cut->zero.gain[RC_AXIS_NORMAL]) < level / 32;
    contact->alive |= slicer->moved & ~((uint32_t)idle << RC_AXIS_NORMAL);
}

rc_cut_outcome rc_cut_step(rc_cut *cut, const rc_slicer *slicer, bool may_end) {
    rc_contact *contact = &cut->contact;
    rc_steady *steady = &contact->steady;
    const rc_slice_level *load = &cut->slice[cut->next].load;
    uint32_t level = rc_zero_level(&cut->zero, load);
    if (!cut->touching) {
        wait_for_contact(cut, slicer, load, level);
        if (!cut->touching) {
            return RC_CUT_NOTHING;
        }
    }

    /* Air is near a baseline. Or it is well below the cut, and then it has to last longer to be believed. */
    uint32_t height = steady->plateau > contact->level ? steady->plateau : contact->level;
    bool calm = is_calm(cut, load), rising = level > steady->level[0] + level / 64;
    bool clear =
        level < BELOW(cut->threshold) || level < height / 4 || level < low_shelf(contact) + height / 8;
    bool air = clear || level < WELL_BELOW(contact->level) || (calm && level < BELOW(steady->trough));
    if (air) {
        contact->air_run++;
        contact->quiet_run = 0;
    } else {
        contact->air_run = 0;
        contact->quiet_run = !rising && is_quieter(cut, load, calm) ? contact->quiet_run + 1 : 0;
        note_cutting(cut, slicer, load, level, calm);
    }
    rc_cut_watch(cut, slicer);
    rc_window_store(&cut->window, cut->next * RC_SLICE_SLOW, slicer->filter.slow, rc_slice_slow(cut->chain));
    cut->next = (cut->next + 1u) % RC_HELD_SLICES;
    rc_steady_hold(steady, level, air);
    watch_for_rise(cut, level);

    uint32_t wait = cut->chain->strokes > 0 ? AIR_TO_END_STROKE : AIR_TO_END;
    if (contact->quiet_run >= wait) {
        return give_up(cut);
    }
    if (cut->pool.frames > RC_LONGEST_PASS_S * (uint32_t)cut->chain->rate) { /* or the baseline has jumped */
        contact->flags = RC_FLAG_TOO_LONG;
        rc_cut_forget(cut, false);
        return RC_CUT_ENDED;
    }
    if (may_end && has_settled(contact, wait) && (clear || contact->air_run >= 3 * wait)) {
        return end(cut, load);
    }
    return steady->count == RC_HELD_SLICES && release(cut, !air) ? RC_CUT_WINDOW : RC_CUT_NOTHING;
}
