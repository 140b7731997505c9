#include "rc_checks.h"

#include "rc_fixed.h"
#include "rc_log_ra.h"

/* The deviation of log Ra between lots and wheels, which is all that is known before the first check. */
#define LOT_DEVIATION RC_LOG_RA_PERCENT(14)
#define LOT_VARIANCE (LOT_DEVIATION * LOT_DEVIATION)

/* The correction halves in this many passes, since a lot that was smooth may end at any time. */
#define HALF_LIFE_PASSES 16
#define FORGOTTEN_AFTER_PASSES (16 * HALF_LIFE_PASSES)

/* A sensor or a machine can drift further than any lot. So each unchecked pass adds to the variance, up to a
 * bound, and a process with little margin is checked now and then however well it has run. */
#define DRIFT_VARIANCE_A_PASS (LOT_VARIANCE / 36)
#define MAX_DRIFT_PASSES 60

/* A check further than this many deviations from what was expected disagrees. */
#define DISAGREEMENT_DEVIATIONS 3

/* A factor of 3. A lot does not move Ra by more, and a slipped decimal point or a wrong unit does. */
#define MAX_CORRECTION RC_LOG_RA_PERCENT(110)

/* A profilometer repeats no better than the least; the most keeps the sums within 32 bits. */
#define MIN_NOISE_DEVIATION RC_LOG_RA_PERCENT(2)
#define MAX_NOISE_DEVIATION RC_LOG_RA_PERCENT(200)

/* Bounds that no real check reaches, for telling damaged ones. */
#define MAX_VARIANCE (1 << 28)
#define MAX_RESIDUAL (31 << RC_LOG_RA_BITS)

/* These flags speak of the model or the setting. Any other marks the one pass as unusual. */
#define STANDING_FLAGS (RC_FLAG_WEAK_MODEL | RC_FLAG_ROUGH_TRIAL | RC_FLAG_DRESSING_UNKNOWN)

/* Either end of a 90 % interval lies 1.645 deviations from its middle. */
#define INTERVAL_THOUSANDTHS_OF_DEVIATION 1645

/* What the earlier checks say of a pass. */
typedef struct {
    rc_correction correction;
    const rc_check *last_here; /* the latest of them at the same setting, or NULL */
} prediction;

/* How far each end of an interval lies from its Ra, in log Ra. */
typedef struct {
    int32_t below, above;
} sides;

static int64_t square(int32_t value) {
    return (int64_t)value * value;
}

static int32_t drift_variance(uint32_t unchecked_passes) {
    return DRIFT_VARIANCE_A_PASS * rc_clamp(unchecked_passes, 0, MAX_DRIFT_PASSES);
}

/* The variance of a correction that may no longer hold: the interval covers both it and no correction. */
static int32_t variance_in_doubt(int32_t mean, int32_t noise_variance) {
    return LOT_VARIANCE + noise_variance + mean * mean;
}

/* The filter's prediction step: the correction of a check, `age` passes later. */
static rc_correction faded(const rc_check *check, uint32_t age) {
    uint32_t halvings = (uint32_t)rc_clamp(age, 0, FORGOTTEN_AFTER_PASSES) << RC_LOG_RA_BITS;
    int64_t kept = rc_log_ra_ratio(-(int32_t)(halvings / HALF_LIFE_PASSES));
    int32_t unchecked = variance_in_doubt(0, check->noise_variance);
    int64_t learnt = (unchecked - check->correction.variance) * kept * kept;
    return (rc_correction){(int32_t)rc_round_shift(check->correction.mean * kept, RC_RATIO_BITS),
                           unchecked - (int32_t)rc_round_shift(learnt, 2 * RC_RATIO_BITS)};
}

/* What the first `count` checks say of a pass made in these conditions. */
static prediction predict(const rc_checks *checks, uint32_t count, const rc_conditions *conditions,
                          int32_t noise_variance) {
    const rc_check *here = NULL;
    bool disagreed_since = false;
    for (uint32_t i = count; i-- > 0 && !here;) {
        if (rc_setting_matches(&checks->check[i].conditions.setting, &conditions->setting)) {
            here = &checks->check[i];
        } else {
            disagreed_since |= checks->check[i].disagrees != 0;
        }
    }
    bool holds = here && here->conditions.batch == conditions->batch;
    const rc_check *source = holds ? here : count > 0 ? &checks->check[count - 1] : NULL;
    uint32_t age = conditions->pass - (source ? source->conditions.pass : 0);
    rc_correction correction = source ? faded(source, age) : (rc_correction){0, 0};
    if (!holds || disagreed_since) {
        correction.variance = variance_in_doubt(correction.mean, noise_variance);
    }
    /* A check of another batch or setting moves nothing. It has only shown how far off the model can be. */
    correction.mean = holds ? correction.mean : 0;
    correction.variance += drift_variance(age);
    return (prediction){correction, here};
}

/* Of a check about the true correction. The model's error on an unusual pass says little about the next. */
static int32_t check_variance(const rc_check *check) {
    return check->noise_variance + (check->unusual ? LOT_VARIANCE : 0);
}

static bool agrees(const rc_check *check, rc_correction expected) {
    int64_t variance = (int64_t)expected.variance + check_variance(check);
    return rc_magnitude(check->residual) <= MAX_CORRECTION &&
           square(check->residual - expected.mean) <= square(DISAGREEMENT_DEVIATIONS) * variance;
}

/* The filter's update step. */
static rc_correction updated(rc_correction prior, const rc_check *check) {
    uint32_t total = (uint32_t)(prior.variance + check_variance(check));
    int64_t innovation = check->residual - prior.mean;
    return (rc_correction){prior.mean + rc_proportion((uint64_t)innovation, (uint32_t)prior.variance, total),
                           rc_proportion((uint64_t)check_variance(check), (uint32_t)prior.variance, total)};
}

/* Fills in the result of one check from those before it. */
static void filter(rc_checks *checks, uint32_t index) {
    rc_check *check = &checks->check[index];
    prediction before = predict(checks, index, &check->conditions, check->noise_variance);
    const rc_check *last = before.last_here;
    check->disagrees = false;
    if (agrees(check, before.correction)) {
        check->correction = updated(before.correction, check);
        return;
    }
    /* Two checks in a row that bear each other out are a real shift, however unexpected. */
    if (last && last->disagrees && rc_magnitude(last->residual) <= MAX_CORRECTION) {
        rc_correction shifted = {last->residual, check_variance(last)};
        if (agrees(check, shifted)) {
            check->correction = updated(shifted, check);
            return;
        }
    }
    /* Follow it if a new lot could explain it. If not, it may be mistyped, and moves nothing yet. */
    rc_correction new_lot = {before.correction.mean, variance_in_doubt(0, check->noise_variance)};
    check->correction = new_lot;
    check->correction.mean = agrees(check, new_lot) ? updated(new_lot, check).mean : new_lot.mean;
    check->disagrees = true;
}

static void filter_from(rc_checks *checks, uint32_t index) {
    for (; index < checks->count; index++) {
        filter(checks, index);
    }
}

/* The index of the first check of this pass or a later one, or else the count. */
static uint32_t place_of(const rc_checks *checks, uint32_t pass) {
    uint32_t index = 0;
    while (index < checks->count && checks->check[index].conditions.pass < pass) {
        index++;
    }
    return index;
}

static bool is_at(const rc_checks *checks, uint32_t index, uint32_t pass) {
    return index < checks->count && checks->check[index].conditions.pass == pass;
}

static void erase(rc_checks *checks, uint32_t index) {
    for (checks->count--; index < checks->count; index++) {
        checks->check[index] = checks->check[index + 1];
    }
}

static void make_room(rc_checks *checks, uint32_t index) {
    for (uint32_t i = checks->count++; i > index; i--) {
        checks->check[i] = checks->check[i - 1];
    }
}

static sides sides_of(const rc_estimate *estimate) {
    int32_t middle = rc_log_ra(estimate->ra);
    return (sides){middle - rc_log_ra(estimate->low), rc_log_ra(estimate->high) - middle};
}

/* The scatter from part to part. It is taken as half of the variance in the model's own interval; the other
 * half is the model's error at the setting, which is the same for every part and joins the correction. */
static int32_t noise_variance_of(sides own) {
    uint32_t width = rc_magnitude(own.below + own.above);
    int32_t deviation = rc_proportion(width, 1000, 2 * INTERVAL_THOUSANDTHS_OF_DEVIATION);
    return (int32_t)square(rc_clamp(deviation, MIN_NOISE_DEVIATION, MAX_NOISE_DEVIATION)) / 2;
}

rc_check_outcome rc_checks_add(rc_checks *checks, const rc_conditions *conditions,
                               const rc_estimate *estimate, int32_t ra) {
    if (ra <= 0) {
        return RC_CHECK_BAD_VALUE;
    }
    uint32_t index = place_of(checks, conditions->pass);
    if (!is_at(checks, index, conditions->pass)) {
        if (checks->count == RC_MAX_CHECKS) {
            if (index == 0) {
                return RC_CHECK_TOO_OLD;
            }
            erase(checks, 0);
            index--;
        }
        make_room(checks, index);
    }
    rc_check *check = &checks->check[index];
    check->conditions = *conditions;
    check->residual = rc_log_ra(ra) - rc_log_ra(estimate->ra);
    check->noise_variance = noise_variance_of(sides_of(estimate));
    check->unusual = (estimate->flags & ~STANDING_FLAGS) != 0;
    filter_from(checks, index);
    return check->disagrees ? RC_CHECK_DISAGREES : RC_CHECK_AGREES;
}

rc_check_outcome rc_checks_remove(rc_checks *checks, const rc_conditions *conditions) {
    uint32_t index = place_of(checks, conditions->pass);
    if (!is_at(checks, index, conditions->pass)) {
        return RC_CHECK_NOT_FOUND;
    }
    erase(checks, index);
    filter_from(checks, index);
    return RC_CHECK_TAKEN_BACK;
}

/* One side of the interval, with the `added` side that the correction's variance amounts to. That takes the
 * place of the model's error at the setting, but the result is never narrower than the model's own. */
static int32_t widened(int32_t own, int32_t added) {
    int64_t both = square(own) / 2 + square(added);
    return both > square(own) ? (int32_t)rc_sqrt64((uint64_t)both) : (int32_t)rc_magnitude(own);
}

uint32_t rc_checks_correct(const rc_checks *checks, const rc_conditions *conditions, rc_estimate *estimate) {
    sides own = sides_of(estimate);
    prediction now = predict(checks, checks->count, conditions, noise_variance_of(own));
    uint32_t ratio = rc_log_ra_ratio(now.correction.mean);
    uint32_t deviation = rc_sqrt64((uint64_t)now.correction.variance);
    int32_t added = rc_proportion(deviation, INTERVAL_THOUSANDTHS_OF_DEVIATION, 1000);
    int32_t below = widened(own.below, added), above = widened(own.above, added);
    estimate->ra = rc_times_ratio(estimate->ra, ratio);
    estimate->low = rc_times_ratio(estimate->ra, rc_log_ra_ratio(-below));
    estimate->high = rc_times_ratio(estimate->ra, rc_log_ra_ratio(above));
    if (rc_checks_disagree(checks) || (now.last_here && now.last_here->disagrees)) {
        estimate->flags |= RC_FLAG_CHECK_DISAGREES;
    }
    return ratio;
}

bool rc_checks_disagree(const rc_checks *checks) {
    return checks->count > 0 && checks->check[checks->count - 1].disagrees;
}

static bool check_is_sound(const rc_check *check) {
    return rc_magnitude(check->residual) <= MAX_RESIDUAL && check->noise_variance > 0 &&
           check->noise_variance <= square(MAX_NOISE_DEVIATION) &&
           rc_magnitude(check->correction.mean) <= MAX_CORRECTION && check->correction.variance >= 0 &&
           check->correction.variance <= MAX_VARIANCE && check->conditions.pass <= INT32_MAX;
}

bool rc_checks_are_sound(const rc_checks *checks) {
    bool sound = checks->count <= RC_MAX_CHECKS;
    for (uint32_t i = 0; sound && i < checks->count; i++) {
        sound = check_is_sound(&checks->check[i]) &&
                (i == 0 || checks->check[i - 1].conditions.pass < checks->check[i].conditions.pass);
    }
    return sound;
}

void rc_checks_resume(rc_checks *checks) {
    checks->earlier_passes = 0;
    for (uint32_t i = 0; i < checks->count; i++) {
        rc_check *check = &checks->check[i];
        check->correction.variance = variance_in_doubt(check->correction.mean, check->noise_variance);
        checks->earlier_passes = check->conditions.pass;
    }
}
