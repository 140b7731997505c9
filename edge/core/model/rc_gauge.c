#include "rc_gauge.h"

#include "rc_fixed.h"

/* A limit in microinches is 39 times its value in micrometres, and one in millimetres a thousandth of it. */
#define LIMIT_MAX_ABOVE_TRAINED 3
#define LIMIT_MAX_BELOW_TRAINED 5

void rc_gauge_init(rc_gauge *gauge, const rc_image *image, const rc_calibration *calibration) {
    rc_clear(gauge, sizeof *gauge);
    gauge->image = image;
    gauge->job.ra_min = gauge->job.ra_max = RC_NO_RA;
    gauge->reading.estimate.ra = gauge->reading.estimate.low = gauge->reading.estimate.high = RC_NO_RA;
    rc_features_init(&gauge->extractor, &image->chain, calibration);
}

bool rc_job_set(rc_job *job, const rc_image *image, uint32_t input, int32_t digits, int32_t decimals) {
    if (input >= image->inputs) {
        return false;
    }
    int32_t wanted = rc_image_input(image, input)->decimals;
    uint32_t size = digits < 0 ? 0u - (uint32_t)digits : (uint32_t)digits;
    for (; size > 0 && decimals > wanted; decimals--) {
        size = (decimals - 1 == wanted ? size + 5 : size) / 10;
    }
    for (; size > 0 && size <= INT32_MAX / 10 && decimals < wanted; decimals++) {
        size *= 10;
    }
    bool fits = size == 0 || (decimals == wanted && size <= INT32_MAX);
    job->value[input] = !fits ? 0 : digits < 0 ? -(int32_t)size : (int32_t)size;
    job->known = (job->known & ~((uint32_t)1 << input)) | (uint32_t)fits << input;
    return fits;
}

static bool is_plausible(const rc_image *image, int32_t limit) {
    int64_t wide = limit; /* products, since a division would link the compiler's routine */
    return limit == RC_NO_RA || (wide * LIMIT_MAX_BELOW_TRAINED >= image->ra_low &&
                                 wide <= (int64_t)image->ra_high * LIMIT_MAX_ABOVE_TRAINED);
}

rc_status rc_job_check(const rc_job *job, const rc_image *image) {
    if (!is_plausible(image, job->ra_max) || (job->ra_min != 0 && !is_plausible(image, job->ra_min))) {
        return RC_LIMIT_IMPLAUSIBLE;
    }
    if (job->ra_max != RC_NO_RA && job->ra_min >= job->ra_max) {
        return RC_LIMITS_CROSSED;
    }
    for (uint32_t i = 0; i < image->inputs; i++) {
        uint32_t levels = rc_image_input(image, i)->levels;
        if (levels > 0 && (job->known >> i & 1u) && (uint32_t)job->value[i] >= levels) {
            return RC_UNKNOWN_LEVEL;
        }
    }
    return RC_OK;
}

rc_status rc_gauge_set_job(rc_gauge *gauge, const rc_job *job) {
    rc_status status = rc_job_check(job, gauge->image);
    if (status == RC_OK) {
        gauge->job = *job;
    }
    return status;
}

rc_verdict rc_job_judge(const rc_job *job, const rc_estimate *estimate) {
    bool has_min = job->ra_min > 0, has_max = job->ra_max != RC_NO_RA;
    if (estimate->ra == RC_NO_RA || !(has_min || has_max)) {
        return RC_VERDICT_NONE;
    }
    if (has_max && estimate->low > job->ra_max) {
        return RC_VERDICT_HIGH;
    }
    if (estimate->high < job->ra_min) {
        return RC_VERDICT_LOW;
    }
    bool inside = estimate->low >= job->ra_min && (!has_max || estimate->high <= job->ra_max);
    return inside && estimate->flags == 0 ? RC_VERDICT_OK : RC_VERDICT_MEASURE;
}

/* Copies the features into the job, and returns the pass's flags with those for any input still missing. */
static uint32_t complete_job(const rc_image *image, const rc_pass *pass, rc_job *job) {
    uint32_t flags = pass->flags;
    for (uint32_t i = 0; i < image->inputs; i++) {
        const rc_input *input = rc_image_input(image, i);
        if (input->kind != RC_INPUT_FEATURE) {
            flags |= job->known >> i & 1u ? 0 : RC_FLAG_PARAMETER_UNSET;
        } else if (pass->measured >> input->feature & 1u) {
            job->value[i] = pass->feature[input->feature];
        } else if (!(pass->flags & RC_FLAGS_WITHHOLDING_RA)) {
            flags |= RC_FLAG_MISSING_CHANNEL;
        }
    }
    return flags;
}

static void read_pass(rc_gauge *gauge) {
    const rc_image *image = gauge->image;
    rc_reading *reading = &gauge->reading;
    reading->pass = gauge->extractor.pass;
    uint32_t flags = complete_job(image, &reading->pass, &reading->job);
    if (image->most_passes_since_dressing > 0 &&
        reading->since_dressing > image->most_passes_since_dressing) {
        flags |= RC_FLAG_DRESSING_OVERDUE;
    }
    if (!(flags & RC_FLAGS_WITHHOLDING_RA)) {
        rc_network_estimate(image, reading->job.value, &reading->estimate);
    } else {
        reading->estimate = (rc_estimate){RC_NO_RA, RC_NO_RA, RC_NO_RA, 0};
    }
    reading->estimate.flags |= flags;
    reading->verdict = rc_job_judge(&reading->job, &reading->estimate);
}

static rc_event follow(rc_gauge *gauge, rc_event event) {
    if (event == RC_EVENT_NONE) {
        return event;
    }
    if (event == RC_EVENT_CANCELLED) {
        gauge->since_dressing -= gauge->started && gauge->since_dressing > 0;
    } else if (!gauge->started) {
        /* Counted at the start, so that dressing straight after a cut is not charged with that cut. */
        gauge->since_dressing += event == RC_EVENT_START && gauge->since_dressing < UINT32_MAX;
        gauge->reading.number = gauge->passes + 1;
        gauge->reading.since_dressing = gauge->since_dressing;
        gauge->reading.job = gauge->job;
    }
    if (event == RC_EVENT_PROVISIONAL || event == RC_EVENT_FINAL) {
        read_pass(gauge);
    }
    gauge->started = event == RC_EVENT_START || event == RC_EVENT_PROVISIONAL;
    gauge->current = event == RC_EVENT_FINAL;
    gauge->passes += gauge->current;
    return event;
}

uint32_t rc_gauge_push(rc_gauge *gauge, const int16_t *frames, uint32_t count, rc_event *event) {
    uint32_t taken = rc_features_push(&gauge->extractor, frames, count, event);
    follow(gauge, *event);
    return taken;
}

rc_event rc_gauge_control(rc_gauge *gauge, rc_control control) {
    return follow(gauge, rc_features_control(&gauge->extractor, control));
}

rc_event rc_gauge_fault(rc_gauge *gauge, uint32_t flags, uint32_t lost_frames) {
    gauge->current = false;
    return follow(gauge, rc_features_fault(&gauge->extractor, flags, lost_frames));
}
