/* From ADC frames to readings: the extractor, the network, and the job that a pass is judged against. */
#ifndef RC_GAUGE_H
#define RC_GAUGE_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_features.h"
#include "rc_network.h"

/* Stands where there is no Ra or no limit. Never 0, which a display would take for a fine surface. */
#define RC_NO_RA (-1)

typedef struct {
    int32_t value[RC_MAX_INPUTS]; /* by the image's input, in its decimals */
    uint32_t known;               /* a bit for each value that is set */
    int32_t ra_min, ra_max;       /* limits, or RC_NO_RA */
    char part[RC_MAX_PART_BYTES + 1];
} rc_job;

typedef struct {
    uint32_t number;         /* of the pass, from 1 */
    uint32_t since_dressing; /* 1 for the first pass after dressing or a tool change */
    rc_job job;              /* as it stood when the pass started, with the features filled in */
    rc_pass pass;
    rc_estimate estimate; /* its flags are all the reading's flags; ra may be RC_NO_RA */
    rc_verdict verdict;
} rc_reading;

typedef struct {
    const rc_image *image;
    bool current;            /* the reading is final, and no contact, gate or fault has come since */
    bool started;            /* the reading's job is latched for a pass under way */
    uint32_t passes;         /* finished so far */
    uint32_t since_dressing; /* passes; set it to 0 on dressing or a tool change */
    rc_reading reading;      /* valid after a PROVISIONAL or FINAL event, until the next event */
    rc_job job;              /* for the next pass */
    rc_features extractor;   /* last, since a Cortex-M0+ reaches near fields with fewer instructions */
} rc_gauge;

/* `image` must have passed rc_image_check, and outlive the gauge. No parameter or limit is set. */
void rc_gauge_init(rc_gauge *gauge, const rc_image *image, const rc_calibration *calibration);

/* Sets an input to digits / 10^decimals, or a category to a level. False, and unset, if that does not fit. */
bool rc_job_set(rc_job *job, const rc_image *image, uint32_t input, int32_t digits, int32_t decimals);

/* Whether the job's levels and limits make sense for the model. */
rc_status rc_job_check(const rc_job *job, const rc_image *image);

rc_verdict rc_job_judge(const rc_job *job, const rc_estimate *estimate);

/* Takes the whole job, from the next pass on, or refuses the whole of it. */
rc_status rc_gauge_set_job(rc_gauge *gauge, const rc_job *job);

/* As their namesakes in rc_features.h, with a reading in place of a pass. */
uint32_t rc_gauge_push(rc_gauge *gauge, const int16_t *frames, uint32_t count, rc_event *event);
rc_event rc_gauge_control(rc_gauge *gauge, rc_control control);
rc_event rc_gauge_fault(rc_gauge *gauge, uint32_t flags, uint32_t lost_frames);

#endif
