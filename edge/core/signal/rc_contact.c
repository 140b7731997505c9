#include "rc_contact.h"

#include "rc_fixed.h"

/* Runs, in slices. A rest is longer than the gap between two milling teeth, and shorter than a reversal. */
#define REST 6
#define REST_BETWEEN_STROKES 3
#define GAP_MARGIN 2  /* a cut that has had gaps ends only with one that is plainly longer */
#define SHAKING_RUN 3 /* a step disturbs one slice, or two */
#define LEVEL_BITS 5  /* the level of the cut follows over 32 slices */

/* Times, in milliseconds. */
#define START_UP_MS 400       /* a recorder may take this long to settle */
#define ODD_SHELF_MS 400      /* an entry may pause for less than this */
#define CALM_CUT_MS 480       /* a load that does not shake is taken for a cut only after this long */
#define SETTLING_MS 1000      /* a light, calm load this soon after a cut is the sensor creeping back */
#define DWELL_MS 1000         /* a feed that stops can leave a calm load on the tool for less than this */
#define ENTRY_MS 2000         /* until then the level may still fall, from a loud entry */
#define COOLANT_TRAIL_MS 2000 /* coolant that is switched for each part stops this soon after the cut */
#define PAUSE_MS 2000         /* a low load that lasts this long parts two cuts */
#define OVERLOAD_MS 3000      /* a rise from a shelf that is briefer than this is an overload */
#define LOW_LOAD_MS 8000      /* a low load that lasts this long ends the contact */
#define IDLING_MS 8000        /* a light shelf that lasts this long is a spindle or coolant */
#define PLUNGE_LOW_LOAD_MS 120000

/* Ratios of deviations to the noise in air. */
#define LIVELY(noise) ((noise) + (noise) / 4)
#define CALM 2
#define SHAKING 3
#define PLAINLY_SHAKING 6
#define MID_CUT 4                              /* "air" that is this much louder than later air was a cut */
#define MIN_DEVIATION (1 << RC_MEAN_BITS >> 1) /* half a count, for a sensor with no noise */

/* Shares of the cut's level. */
#define ENGAGED(level) ((level) / 8 * 5)
#define LOW(level) ((level) / 8 * 3)
#define CLEAR(level) ((level) / 4)
#define UNDER_ANY_OVERLOAD(level) ((level) / 16 * 3)
#define LIGHT(level) ((level) / 8)
#define SLIGHT(level) ((level) / 16)
#define NEGLIGIBLE(level) ((level) / 32)
#define STILL(level) ((level) / 64)

#define SUDDEN 4                           /* times as fast as the load had been moving */
#define FAINT(threshold) (3 * (threshold)) /* air wanders this far now and then */

static uint32_t rest_slices(const rc_contact *contact) {
    return contact->chain->strokes > 0 ? REST_BETWEEN_STROKES : REST;
}

/* The load of a rest, without its first slices. */
static rc_load resting_load(const rc_contact *contact) {
    return rc_air_recent_mean(&contact->air, 0, contact->chain->strokes > 0 ? 1 : 2);
}

static bool is_within(const rc_contact *contact, int32_t deviation, int32_t ratio) {
    return deviation <= ratio * contact->air.zero.deviation + MIN_DEVIATION;
}

static uint32_t count_run(uint32_t run, bool goes_on) {
    return goes_on ? run + 1 : 0;
}

void rc_contact_init(rc_contact *contact, const rc_chain *chain, const rc_slicer *slicer) {
    rc_clear(contact, sizeof *contact);
    contact->chain = chain;
    rc_air_init(&contact->air, slicer);
}

void rc_contact_forget(rc_contact *contact, bool in_air) {
    contact->state = RC_IN_AIR;
    contact->trusted = in_air;
    contact->assumed = false;
    contact->air.learnt = 0;
    contact->age = contact->air_slices = contact->quiet_run = 0;
    rc_clear(&contact->dry_zero, sizeof contact->dry_zero);
}

static void return_to_air(rc_contact *contact, const rc_load *zero) {
    rc_air_move(&contact->air, zero);
    contact->state = RC_IN_AIR;
    contact->air_slices = contact->quiet_run = 0;
}

/* Brings `touch` up to date with the newest slice. */
static void follow_touch(rc_contact *contact, uint32_t level) {
    rc_touch *touch = &contact->touch;
    const rc_air *air = &contact->air;
    const rc_load *load = rc_air_recent(air, 0), *previous = rc_air_recent(air, 1);

    /* A ramp has a deviation of 0.29 times its rise in a slice, which is no vibration. */
    int32_t excess = load->deviation - SHAKING * air->zero.deviation - MIN_DEVIATION;
    uint32_t rise = rc_magnitude(load->mean[air->axis] - previous->mean[air->axis]);
    bool shaking = 3 * excess > (int32_t)rise;
    bool calm = excess <= 0 && SHAKING * (uint32_t)load->deviation < touch->deviation;
    bool low = level < LOW(touch->level);
    if (!low && touch->low_run <= rest_slices(contact) + 1 && contact->chain->strokes == 0) {
        touch->longest_gap = rc_greatest(touch->longest_gap, touch->low_run);
    }
    touch->shaking_run = count_run(touch->shaking_run, shaking);
    touch->calm_run = count_run(touch->calm_run, calm);
    touch->low_run = count_run(touch->low_run, low);
    if (!low || (level > LIGHT(touch->level) && touch->slices < RC_SLICES_IN(contact->chain, ENTRY_MS))) {
        touch->level = (uint32_t)rc_follow((int32_t)touch->level, (int32_t)level, touch->slices, LEVEL_BITS);
        if (!calm || contact->state == RC_LOADED) {
            touch->deviation =
                (uint32_t)rc_follow((int32_t)touch->deviation, load->deviation, touch->slices, LEVEL_BITS);
        }
    }
    touch->lively_slices += load->deviation > LIVELY(air->zero.deviation) + MIN_DEVIATION;
    if (touch->slices == REST) { /* its first whole slice was already at this load */
        touch->abrupt =
            rc_air_distance(air, load, rc_air_recent(air, REST - 1)) + air->jitter <= STILL(level);
    }
    uint32_t slack = rc_air_threshold(air) / 2 + STILL(touch->level);
    rc_shelves_add(&touch->shelves, air, level, slack);
    touch->slices++;
    touch->newest_level = level;
}

static rc_contact_event begin(rc_contact *contact, rc_contact_state state) {
    rc_clear(&contact->touch, sizeof contact->touch);
    contact->state = state;
    follow_touch(contact, rc_air_level(&contact->air, rc_air_recent(&contact->air, 0)));
    return RC_CONTACT_BEGAN;
}

/* The cut starts only now, from `zero`. */
static rc_contact_event begin_again(rc_contact *contact, const rc_load *zero) {
    contact->dry_zero = contact->air.zero;
    contact->trusted = true;
    rc_air_move(&contact->air, zero);
    return begin(contact, RC_CUTTING);
}

/* Whether the level has stayed on one plateau for a rest, and is no longer falling. */
static bool is_at_rest(const rc_contact *contact) {
    const rc_air *air = &contact->air;
    const rc_touch *touch = &contact->touch;
    uint32_t rest = rest_slices(contact);
    return touch->shelves.plateau.slices >= rc_greatest(rest, touch->longest_gap + GAP_MARGIN) &&
           rc_shelves_level(&touch->shelves, rest - 1) <=
               touch->newest_level + STILL(touch->level) + air->jitter;
}

/* Whether a load at rest is air: well below the cut and calm, or next to nothing and much calmer than it. */
static bool is_air(const rc_contact *contact, const rc_load *load) {
    const rc_touch *touch = &contact->touch;
    uint32_t level = touch->shelves.plateau.level;
    if (is_within(contact, load->deviation, CALM)) {
        return level < CLEAR(touch->level) || level < rc_air_threshold(&contact->air);
    }
    return level < NEGLIGIBLE(touch->level) && CALM * (uint32_t)load->deviation < touch->deviation;
}

/* Whether the contact has added no vibration at all, and nothing else vouches for it. A gate does, and a
 * stroke is too brief to judge. */
static bool is_lifeless(const rc_contact *contact) {
    const rc_touch *touch = &contact->touch;
    return contact->state == RC_LOADED && 2 * touch->lively_slices < touch->slices && !contact->marked &&
           contact->chain->strokes == 0;
}

/* Whether a cut at this level would shake plainly, to go by the last one. */
static bool should_shake(const rc_contact *contact) {
    uint32_t plain = PLAINLY_SHAKING * rc_air_vibration(&contact->air, &contact->air.zero, 0) + MIN_DEVIATION;
    return (uint64_t)contact->last_vibration * contact->touch.level > (uint64_t)plain * contact->last_level;
}

/* A cut need not shake more than a noisy sensor does. But a tool takes time to enter, and cuts are alike. */
static bool is_implausible(const rc_contact *contact) {
    return is_lifeless(contact) && (contact->touch.abrupt || should_shake(contact));
}

/* Whether the contact is so surely no cut that it is not told of at all. */
static bool is_trifling(const rc_contact *contact) {
    const rc_touch *touch = &contact->touch;
    uint32_t threshold = rc_air_threshold(&contact->air);
    if (contact->state != RC_LOADED) {
        return touch->level < threshold || touch->level < NEGLIGIBLE(contact->last_level);
    }
    return touch->level < FAINT(threshold) || touch->level < NEGLIGIBLE(contact->last_level) ||
           (is_lifeless(contact) && should_shake(contact));
}

bool rc_contact_is_cut(const rc_contact *contact) {
    bool too_young = contact->touch.slices < RC_SLICES_IN(contact->chain, CALM_CUT_MS);
    if (contact->state == RC_IN_AIR || (contact->state == RC_LOADED && too_young)) {
        return false;
    }
    return !is_trifling(contact) && !is_implausible(contact);
}

/* The contact until slice `end`. It stood on `shelf`, unless that is NULL. */
static rc_extent extent_until(const rc_contact *contact, uint32_t end, const rc_shelf *shelf,
                              const rc_load *after) {
    rc_extent extent;
    extent.first = shelf ? shelf->end : 0;
    extent.end = rc_greatest(end, extent.first);
    extent.flags = is_implausible(contact) ? RC_FLAG_NO_CONTACT : 0;
    extent.flags |= contact->assumed ? RC_FLAG_ZERO_SHIFT : 0;
    extent.has_after = after != NULL;
    extent.before = shelf ? shelf->load : contact->air.zero;
    extent.after = after ? *after : extent.before;
    return extent;
}

/* Whether the load has come back to a shelf as a cut in coolant does: once, after more time above than on it.
 */
static bool stood_on_shelf(const rc_contact *contact) {
    const rc_touch *touch = &contact->touch;
    return contact->state == RC_ON_SHELF && !touch->left_shelf_again &&
           touch->shelf->slices_above >= touch->shelf->slices_before + touch->shelf->slices_after;
}

rc_extent rc_contact_so_far(const rc_contact *contact) {
    const rc_touch *touch = &contact->touch;
    if (stood_on_shelf(contact)) {
        return extent_until(contact, touch->return_slice, touch->shelf, &touch->return_load);
    }
    uint32_t clear = rc_greatest(touch->calm_run, rc_least(touch->low_run, touch->shelves.plateau.slices));
    rc_load load = resting_load(contact);
    if (clear >= rest_slices(contact) - 1 && (touch->calm_run == clear || is_air(contact, &load))) {
        return extent_until(contact, touch->slices - clear, NULL, &load);
    }
    for (uint32_t i = touch->shelves.count; i-- > 0;) {
        const rc_shelf *shelf = &touch->shelves.shelf[i];
        if (shelf->level < LIGHT(touch->level) && shelf->force < NEGLIGIBLE(touch->level)) { /* a spindle */
            return extent_until(contact, touch->slices, shelf, NULL);
        }
    }
    return extent_until(contact, touch->slices, NULL, NULL);
}

/* Ends the contact as `extent` describes it, and takes `zero` from now on. */
static rc_contact_event end(rc_contact *contact, rc_extent extent, const rc_load *zero) {
    bool trifling = is_trifling(contact);
    if (trifling && contact->state != RC_LOADED) {
        contact->last_level -= contact->last_level / 4; /* or one crash would hide every later cut */
        contact->last_vibration -= contact->last_vibration / 4;
    } else if (!trifling && !(extent.flags & RC_FLAG_NO_CONTACT) && extent.end - extent.first >= REST) {
        rc_load cut = {{0}, (int32_t)contact->touch.deviation};
        contact->last_level = contact->touch.level;
        contact->last_vibration = contact->state == RC_LOADED ? 0 : rc_air_vibration(&contact->air, &cut, 0);
        if (!contact->trusted || extent.first > 0) {
            contact->dry_zero = contact->air.zero;
        }
        contact->trusted = true;
        contact->assumed = extent.flags & RC_FLAG_UNSTEADY;
    }
    contact->extent = extent;
    return_to_air(contact, zero);
    return trifling ? RC_CONTACT_NOTHING : RC_CONTACT_ENDED;
}

/* Ends a contact that has not come back to air. The load that it has come to is the best zero that there is.
 */
static rc_contact_event give_up(rc_contact *contact, uint32_t last, const rc_load *zero) {
    rc_extent extent = extent_until(contact, last, NULL, NULL);
    extent.flags |= RC_FLAG_UNSTEADY;
    return end(contact, extent, zero);
}

static bool has_started_up(const rc_contact *contact) {
    return contact->age - contact->quiet_run >= RC_SLICES_IN(contact->chain, START_UP_MS);
}

/* The load at rest is more like air than the zero is. That was coolant or a spindle, if it is known to have
 * been air or `was_cut` is false, and else a cut. */
static rc_contact_event step_down(rc_contact *contact, bool was_cut) {
    rc_load load = resting_load(contact);
    bool no_zero = was_cut && !contact->trusted && has_started_up(contact);
    if (no_zero) {
        contact->last_vibration = rc_air_vibration(&contact->air, &contact->air.zero, load.deviation);
        contact->last_level =
            rc_air_distance(&contact->air, &contact->air.zero, &load) + contact->last_vibration;
    }
    contact->assumed = false;
    return_to_air(contact, &load);
    return no_zero ? RC_CONTACT_NO_ZERO : RC_CONTACT_NOTHING;
}

static bool is_much_quieter(const rc_contact *contact) {
    return MID_CUT * resting_load(contact).deviation < contact->air.zero.deviation;
}

static rc_contact_event step_in_air(rc_contact *contact, uint32_t level) {
    if (contact->air.learnt > 0 && level > rc_air_threshold(&contact->air)) {
        return begin(contact, RC_LOADED);
    }
    /* The end of a cut that has no mean force shows only as quiet, and that may come slowly. */
    bool may_be_cut = !contact->trusted && has_started_up(contact) && !is_much_quieter(contact);
    if (contact->quiet_run >= (may_be_cut ? RC_SLICES_IN(contact->chain, DWELL_MS) : rest_slices(contact))) {
        return step_down(contact, is_much_quieter(contact));
    }
    if (contact->quiet_run == 0) {
        rc_air_follow(&contact->air, level);
        contact->air_slices += contact->air_slices < UINT32_MAX;
    }
    return RC_CONTACT_NOTHING;
}

/* The calm load from which the cut has risen, or NULL. That is a shelf, or the end of a creep that was far
 * slower than the rise since. */
static const rc_load *foot_of_cut(const rc_contact *contact) {
    const rc_air *air = &contact->air;
    const rc_shelves *shelves = &contact->touch.shelves;
    const rc_shelf *shelf = rc_shelves_top(shelves);
    const rc_load *now = rc_air_recent(air, 0), *foot = shelf ? &shelf->load : NULL;
    if (shelves->pause_end > 0) {
        uint64_t creep = rc_air_distance(air, &shelves->pause_load, &air->zero);
        uint64_t rise = rc_air_distance(air, now, &shelves->pause_load);
        if (rise * shelves->pause_end >
            SUDDEN * creep * (contact->touch.slices - shelves->pause_end + RC_PAUSE_AGE)) {
            foot = &shelves->pause_load;
        }
    }
    if (foot == NULL || !is_within(contact, foot->deviation, SHAKING)) {
        return NULL;
    }
    /* A load that has fallen back towards the zero was a bump at the entry. */
    uint32_t step = rc_air_distance(air, foot, &air->zero), rise = rc_air_distance(air, now, foot);
    bool risen = rise > LIGHT(step) && (rise > step || rc_air_distance(air, now, &air->zero) > step);
    return risen && step > rc_air_threshold(air) ? foot : NULL;
}

static rc_contact_event start_cutting(rc_contact *contact) {
    const rc_load *foot = foot_of_cut(contact);
    if (foot == NULL) {
        contact->state = RC_CUTTING;
        return RC_CONTACT_NOTHING;
    }
    return begin_again(contact, foot);
}

static rc_contact_event step_loaded(rc_contact *contact) {
    const rc_air *air = &contact->air;
    const rc_touch *touch = &contact->touch;
    const rc_chain *chain = contact->chain;
    if (touch->shaking_run >= SHAKING_RUN) {
        return start_cutting(contact);
    }
    if (!is_at_rest(contact)) {
        return RC_CONTACT_NOTHING;
    }
    rc_load load = resting_load(contact);
    if (contact->quiet_run >= rest_slices(contact)) {
        return step_down(contact, true);
    }
    if (is_air(contact, &load)) {
        return end(contact, extent_until(contact, touch->slices - rest_slices(contact), NULL, &load), &load);
    }
    if (!is_within(contact, load.deviation, CALM)) {
        return RC_CONTACT_NOTHING;
    }
    if (rc_air_distance(air, &load, &contact->dry_zero) < CLEAR(rc_air_distance(air, &load, &air->zero))) {
        return step_down(contact, true);
    }
    bool settling = contact->air_slices < RC_SLICES_IN(chain, SETTLING_MS) &&
                    touch->newest_level < LIGHT(contact->last_level);
    bool drifting =
        touch->slices >= RC_SLICES_IN(chain, ENTRY_MS) && touch->level < FAINT(rc_air_threshold(air));
    if (settling || drifting) {
        return_to_air(contact, &load);
    } else if (touch->low_run >= RC_SLICES_IN(chain, LOW_LOAD_MS)) {
        return give_up(contact, touch->slices, &load);
    }
    return RC_CONTACT_NOTHING;
}

/* Ends the contact with the rest that it has come to. It stood on `shelf`, unless that is NULL. */
static rc_contact_event end_at_rest(rc_contact *contact, const rc_shelf *shelf) {
    rc_load load = resting_load(contact);
    return end(contact, extent_until(contact, contact->touch.slices - rest_slices(contact), shelf, &load),
               &load);
}

/* The load may be back in air, or on a shelf. */
static rc_contact_event look_for_rest(rc_contact *contact) {
    rc_touch *touch = &contact->touch;
    uint32_t rest = rest_slices(contact);
    const rc_shelf *shelf = rc_shelves_returned_to(&touch->shelves, &contact->air, rest);
    /* No overload is five times its cut, and strokes follow each other too soon to wait. */
    if (shelf && (shelf->level < UNDER_ANY_OVERLOAD(touch->level) || contact->chain->strokes > 0)) {
        return end_at_rest(contact, shelf);
    }
    if (shelf && (shelf->run <= 2 * rest || !touch->left_shelf_again)) {
        contact->state = RC_ON_SHELF;
        touch->shelf = shelf;
        touch->return_slice = touch->slices - rest;
        touch->return_load = resting_load(contact);
        return RC_CONTACT_NOTHING;
    }
    if (touch->low_run == 0 && touch->newest_level >= rc_air_threshold(&contact->air)) {
        return RC_CONTACT_NOTHING;
    }
    rc_load load = resting_load(contact);
    if (is_at_rest(contact) && is_air(contact, &load)) {
        return end_at_rest(contact,
                           rc_shelves_nearest(&touch->shelves, &contact->air, &load, LIGHT(touch->level)));
    }
    return RC_CONTACT_NOTHING;
}

static rc_contact_event step_cutting(rc_contact *contact, uint32_t low_run_before) {
    rc_touch *touch = &contact->touch;
    const rc_chain *chain = contact->chain;
    uint32_t rest = rest_slices(contact), pause = RC_SLICES_IN(chain, PAUSE_MS);
    if (contact->quiet_run >= rest && !contact->trusted && touch->low_run == 0 && is_much_quieter(contact)) {
        return step_down(contact, true);
    }
    if (touch->calm_run >= (chain->strokes > 0 ? 2 * rest : RC_SLICES_IN(chain, DWELL_MS))) {
        rc_load load = resting_load(contact); /* the cut is over, however far the zero has moved */
        return end(contact, extent_until(contact, touch->slices - touch->calm_run, NULL, &load), &load);
    }
    const rc_shelf *shelf = rc_shelves_top(&touch->shelves);
    if (shelf && shelf->slices_above == rest && shelf->level < LIGHT(touch->newest_level) &&
        shelf->slices_before >=
            RC_SLICES_IN(chain, IDLING_MS)) { /* the wait would crowd the cut out of the history */
        return begin_again(contact, &shelf->load);
    }
    if (touch->low_run == pause - rest) {
        touch->return_load = resting_load(contact);
    }
    if (touch->low_run == 0 && low_run_before >= pause) {
        return give_up(contact, touch->slices - rest, &touch->return_load);
    }
    uint32_t patience =
        contact->plunging ? RC_SLICES_IN(chain, PLUNGE_LOW_LOAD_MS) : RC_SLICES_IN(chain, LOW_LOAD_MS);
    if (touch->low_run >= patience) {
        rc_load load = resting_load(contact);
        return give_up(contact, touch->slices, &load);
    }
    return look_for_rest(contact);
}

static rc_contact_event step_on_shelf(rc_contact *contact) {
    rc_touch *touch = &contact->touch;
    const rc_shelf *shelf = touch->shelf;
    if (shelf->run >= RC_RECENT_LOADS) { /* a spark-out may still have been dying away */
        touch->return_load = rc_air_recent_mean(&contact->air, RC_RECENT_LOADS / 2, 2);
    }
    bool risen = touch->newest_level > shelf->level + shelf->level / 2;
    bool stayed = touch->slices - touch->return_slice >= RC_SLICES_IN(contact->chain, COOLANT_TRAIL_MS);
    bool gone = touch->newest_level < shelf->level / 2 && is_at_rest(contact);
    bool long_above = shelf->slices_above >= RC_SLICES_IN(contact->chain, OVERLOAD_MS);
    if (gone || (stayed && long_above)) {
        rc_load load = resting_load(contact);
        if (stood_on_shelf(contact)) {
            return end(contact, rc_contact_so_far(contact), &load);
        }
        if (!gone) {
            return give_up(contact, touch->slices, &load);
        }
    }
    if (risen || stayed || gone) {
        contact->state = RC_CUTTING;
        touch->left_shelf_again = true;
    }
    return RC_CONTACT_NOTHING;
}

rc_contact_event rc_contact_step(rc_contact *contact, const rc_slice *slice) {
    rc_air *air = &contact->air;
    rc_air_record(air, slice);
    contact->age += contact->age < UINT32_MAX;
    uint32_t level = rc_air_level(air, rc_air_recent(air, 0)), low_run = contact->touch.low_run;
    bool quiet = air->learnt > 0 && CALM * slice->deviation + MIN_DEVIATION < air->zero.deviation;
    contact->quiet_run = count_run(contact->quiet_run, quiet);
    if (contact->state == RC_IN_AIR) {
        return step_in_air(contact, level);
    }
    follow_touch(contact, level);
    if (contact->state == RC_LOADED) {
        return step_loaded(contact);
    }
    return contact->state == RC_CUTTING ? step_cutting(contact, low_run) : step_on_shelf(contact);
}

bool rc_contact_is_engaged(const rc_contact *contact, const rc_load *load) {
    const rc_touch *touch = &contact->touch;
    return !stood_on_shelf(contact) && touch->calm_run < REST - 1 &&
           rc_air_level(&contact->air, load) >= ENGAGED(touch->level);
}

bool rc_contact_suspects_zero(const rc_contact *contact) {
    return !contact->trusted && contact->quiet_run >= 2 && has_started_up(contact) &&
           (contact->state != RC_IN_AIR || is_much_quieter(contact));
}

bool rc_contact_has_odd_shelf(const rc_contact *contact, const rc_extent *extent, uint32_t number,
                              uint32_t level) {
    const rc_shelves *shelves = &contact->touch.shelves;
    for (const rc_shelf *shelf = shelves->shelf; shelf != shelves->shelf + shelves->count; shelf++) {
        if (shelf->end > extent->first && shelf->end <= number &&
            shelf->slices_before >= RC_SLICES_IN(contact->chain, ODD_SHELF_MS) &&
            shelf->force > rc_greatest(SLIGHT(level), FAINT(rc_air_threshold(&contact->air))) &&
            shelf->force < ENGAGED(level) && shelf->level < ENGAGED(level)) {
            return true;
        }
    }
    return false;
}
