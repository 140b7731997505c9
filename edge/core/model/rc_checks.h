/* Profilometer checks, and the correction that they make to the model's estimate.
 *
 * A new lot, wheel or insert moves Ra with no sign in the forces. For each setting of the machine, a scalar
 * Kalman filter follows that shift in log Ra. With every unchecked pass the correction fades toward none and
 * its variance grows, so a part near its limit turns from `ok` to `measure`.
 *
 * The state is the list of the last checks, each with the filter's result after it. A check can thus come
 * late or be taken back: those after it are filtered again. docs/checks.md has the method and the figures.
 */
#ifndef RC_CHECKS_H
#define RC_CHECKS_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_setting.h"

#define RC_MAX_CHECKS 12

typedef enum {
    RC_CHECK_AGREES,
    RC_CHECK_DISAGREES, /* it is kept, and no reading is `ok` until another agrees */
    RC_CHECK_TAKEN_BACK,
    RC_CHECK_NO_ESTIMATE, /* refused, like those below: the pass has no final Ra to compare with */
    RC_CHECK_BAD_VALUE,   /* zero or negative */
    RC_CHECK_NOT_FOUND,   /* there is no check of that pass to take back */
    RC_CHECK_TOO_OLD      /* the list is full of checks of later passes */
} rc_check_outcome;

/* When, and at what setting, a pass was made. */
typedef struct {
    uint32_t pass;  /* counted on through any boot that restored the checks */
    uint32_t batch; /* rises with each new lot, wheel or calibration */
    rc_setting setting;
} rc_conditions;

/* How far log Ra lies from the model's estimate, in the unit of rc_log_ra. */
typedef struct {
    int32_t mean, variance;
} rc_correction;

typedef struct {
    rc_conditions conditions;
    int32_t residual;         /* the log of the measured Ra over the model's estimate */
    int32_t noise_variance;   /* of that, from the model's own interval */
    rc_correction correction; /* after this check */
    uint16_t disagrees;       /* 1 or 0 */
    uint16_t unusual;         /* 1 if the pass had a flag of its own */
} rc_check;

/* Plain data, which a firmware may store as it is. */
typedef struct {
    uint32_t model;                    /* the id of the model that was checked */
    uint32_t batch;                    /* the present one */
    uint32_t lot_crc, calibration_crc; /* of the present batch, to notice the next */
    uint32_t earlier_passes;           /* made before this boot */
    uint32_t count;
    rc_check check[RC_MAX_CHECKS]; /* in the order of their passes */
} rc_checks;

/* Records that a pass, which the model put at `estimate`, measured `ra`. It replaces any earlier value. */
rc_check_outcome rc_checks_add(rc_checks *checks, const rc_conditions *conditions,
                               const rc_estimate *estimate, int32_t ra);

rc_check_outcome rc_checks_remove(rc_checks *checks, const rc_conditions *conditions);

/* Corrects the model's estimate for a new pass, and widens its interval.
 * Returns the factor on Ra, * 2^RC_RATIO_BITS. */
uint32_t rc_checks_correct(const rc_checks *checks, const rc_conditions *conditions, rc_estimate *estimate);

/* Whether the check of the latest pass contradicted the model. */
bool rc_checks_disagree(const rc_checks *checks);

/* Whether these bytes, as read from storage, are safe to use. */
bool rc_checks_are_sound(const rc_checks *checks);

/* After a boot, nobody knows how many parts have been made since the checks were stored. This keeps their
 * corrections, and takes away their certainty. */
void rc_checks_resume(rc_checks *checks);

#endif
