#include "rc_gauge.h"

#include "rc_crc.h"
#include "rc_fixed.h"

/* After a longer gap in the stream, another cut may have begun. */
#define MAX_GAP_IN_A_CUT_S 2u

#define NO_CORRECTION (1u << RC_RATIO_BITS)

static const rc_estimate NO_ESTIMATE = {RC_NO_RA, RC_NO_RA, RC_NO_RA, 0};

rc_status rc_gauge_init_sized(rc_gauge *gauge, size_t size, const rc_image *image,
                              const rc_calibration *calibration) {
    rc_clear(gauge, size); /* `image` is the first field in every release, and NULL makes the gauge inert */
    if (size != sizeof *gauge) {
        return RC_UNKNOWN_VERSION;
    }
    gauge->uses_checks = true;
    gauge->counts = (rc_range){INT16_MIN, INT16_MAX};
    gauge->reading.estimate = gauge->reading.uncorrected = NO_ESTIMATE;
    gauge->reading.correction = NO_CORRECTION;
    gauge->reading.parts_left = RC_NO_FORECAST;
    rc_job_clear(&gauge->job);
    rc_gauge_set_model(gauge, image, calibration);
    return image ? RC_OK : RC_NOT_AN_IMAGE;
}

void rc_gauge_set_range(rc_gauge *gauge, int32_t lowest, int32_t highest) {
    if (gauge->image) {
        gauge->counts = (rc_range){lowest, highest};
        rc_slicer_set_range(&gauge->extractor.slicer, lowest, highest);
    }
}

/* Starts a new batch if what it was made with, a lot or a calibration, has changed. */
static void follow_batch(rc_gauge *gauge, uint32_t *held_crc, uint32_t crc) {
    gauge->checks.batch += *held_crc != crc;
    *held_crc = crc;
}

void rc_gauge_restart(rc_gauge *gauge, const rc_calibration *calibration) {
    if (gauge->image) {
        gauge->current = gauge->started = false;
        gauge->gap_frames = 0;
        rc_rate_check_pause(&gauge->rate_check);
        follow_batch(gauge, &gauge->checks.calibration_crc, rc_crc32(0, calibration, sizeof *calibration));
        rc_features_init(&gauge->extractor, &gauge->image->chain, calibration);
        rc_features_expect(&gauge->extractor, &rc_image_extension(gauge->image)->profile);
        rc_slicer_set_range(&gauge->extractor.slicer, gauge->counts.low, gauge->counts.high);
    }
}

void rc_gauge_set_model(rc_gauge *gauge, const rc_image *image, const rc_calibration *calibration) {
    gauge->image = image;
    gauge->current = gauge->started = false;
    gauge->job.known = 0;
    rc_trend_clear(&gauge->trend);
    if (image && rc_job_check(&gauge->job, image) != RC_OK) {
        gauge->job.ra_min = gauge->job.ra_max = RC_NO_RA;
    }
    if (image && image->id != gauge->checks.model) {
        rc_clear(&gauge->checks, sizeof gauge->checks);
        gauge->checks.model = image->id;
    }
    rc_gauge_restart(gauge, calibration);
}

rc_status rc_gauge_set_job(rc_gauge *gauge, const rc_job *job) {
    rc_status status = gauge->image ? rc_job_check(job, gauge->image) : RC_NOT_AN_IMAGE;
    if (status == RC_OK) {
        gauge->job = *job;
    }
    return status;
}

void rc_gauge_dressed(rc_gauge *gauge, uint32_t passes_ago) {
    gauge->since_dressing = passes_ago;
    gauge->dressing_seen = true;
}

/* The CRC of the job's lot. A job that names none goes on with the last. */
static uint32_t lot_crc(const rc_gauge *gauge) {
    size_t length = 0;
    while (length < RC_MAX_PART_BYTES && gauge->job.lot[length] != '\0') {
        length++;
    }
    return length > 0 ? rc_crc32(0, gauge->job.lot, length) : gauge->checks.lot_crc;
}

static rc_conditions conditions_of(const rc_gauge *gauge, const rc_job *job, uint32_t number,
                                   uint32_t batch) {
    rc_conditions conditions = {.pass = gauge->checks.earlier_passes + number, .batch = batch};
    rc_setting_init(&conditions.setting, gauge->image, job->value);
    return conditions;
}

/* Fills in the inputs that the job does not set, and returns the flags for any that are in doubt. */
static uint32_t complete_job(rc_gauge *gauge) {
    const rc_pass *pass = &gauge->reading.pass;
    rc_job *job = &gauge->reading.job;
    uint32_t flags = 0;
    for (uint32_t i = 0; i < gauge->image->inputs; i++) {
        const rc_input *input = rc_image_input(gauge->image, i);
        if (input->kind == RC_INPUT_COUNTER) {
            uint32_t passes = gauge->reading.since_dressing;
            rc_job_set(job, gauge->image, i, rc_clamp(passes, 0, INT32_MAX), 0);
            job->value[i] = job->known >> i & 1u ? job->value[i] : INT32_MAX; /* too many: out of range */
            flags |= gauge->uses_checks && !gauge->dressing_seen ? RC_FLAG_DRESSING_UNKNOWN : 0;
        } else if (input->kind != RC_INPUT_FEATURE) {
            flags |= job->known >> i & 1u ? 0 : RC_FLAG_PARAMETER_UNSET;
        } else if (pass->measured >> input->feature & 1u) {
            job->value[i] = pass->feature[input->feature];
        } else if (!(pass->flags & RC_FLAGS_WITHHOLDING_RA)) {
            flags |= RC_FLAG_MISSING_CHANNEL;
        }
    }
    return flags;
}

/* Applies the checks to the reading's estimate, and lets a final one extend the trend. */
static void correct_and_forecast(rc_gauge *gauge, bool final) {
    rc_reading *reading = &gauge->reading;
    rc_conditions conditions = conditions_of(gauge, &reading->job, reading->number, reading->batch);
    if (gauge->uses_checks) {
        reading->correction = rc_checks_correct(&gauge->checks, &conditions, &reading->estimate);
    }
    if (final) {
        rc_trend_add(&gauge->trend, &conditions.setting, reading->since_dressing, reading->uncorrected.ra);
        reading->parts_left = rc_trend_parts_left(&gauge->trend, reading->correction, reading->job.ra_max);
    }
}

static void read_pass(rc_gauge *gauge, bool final) {
    const rc_image *image = gauge->image;
    rc_reading *reading = &gauge->reading;
    reading->pass = gauge->extractor.pass;
    uint32_t flags = reading->pass.flags | gauge->pass_flags | complete_job(gauge);
    if (image->most_passes_since_dressing > 0 &&
        reading->since_dressing > image->most_passes_since_dressing) {
        flags |= RC_FLAG_DRESSING_OVERDUE;
    }
    bool has_ra = !(flags & RC_FLAGS_WITHHOLDING_RA);
    reading->uncorrected = NO_ESTIMATE;
    if (has_ra) {
        rc_network_estimate(image, reading->job.value, &reading->uncorrected);
    }
    reading->uncorrected.flags |= flags;
    reading->estimate = reading->uncorrected;
    reading->correction = NO_CORRECTION;
    reading->parts_left = RC_NO_FORECAST;
    if (has_ra) {
        correct_and_forecast(gauge, final);
    }
    reading->verdict = rc_job_judge(&reading->job, &reading->estimate);
}

/* Latches the job and the counts for a new pass. */
static void begin_pass(rc_gauge *gauge, rc_event event) {
    /* Counted at the start, so that dressing straight after a cut is not charged with that cut. */
    gauge->since_dressing += event == RC_EVENT_START && gauge->since_dressing < UINT32_MAX;
    follow_batch(gauge, &gauge->checks.lot_crc, lot_crc(gauge));
    gauge->pass_flags = gauge->rate_check.wrong ? RC_FLAG_WRONG_RATE : 0;
    gauge->reading.number = gauge->passes + 1;
    gauge->reading.since_dressing = gauge->since_dressing;
    gauge->reading.batch = gauge->checks.batch;
    gauge->reading.job = gauge->job;
}

/* A fault that ends a pass also costs the zero, so what is left of the cut comes as a pass with no zero.
 * That part has been counted and reported already. */
static rc_event without_remainder(rc_gauge *gauge, rc_event event) {
    if (event != RC_EVENT_FINAL) {
        return event;
    }
    bool is_remainder = gauge->cut_short && (gauge->extractor.pass.flags & RC_FLAG_NO_ZERO);
    gauge->cut_short = false;
    return is_remainder ? RC_EVENT_CANCELLED : event;
}

/* Keeps the gauge in step with an event of its extractor, and returns the event for the caller. */
static rc_event follow(rc_gauge *gauge, rc_event event) {
    event = without_remainder(gauge, event);
    if (event == RC_EVENT_NONE) {
        return event;
    }
    if (event == RC_EVENT_CANCELLED) {
        gauge->since_dressing -= gauge->started && gauge->since_dressing > 0;
    } else if (!gauge->started) {
        begin_pass(gauge, event);
    }
    if (event == RC_EVENT_PROVISIONAL || event == RC_EVENT_FINAL) {
        read_pass(gauge, event == RC_EVENT_FINAL);
    }
    gauge->started = event == RC_EVENT_START || event == RC_EVENT_PROVISIONAL;
    gauge->current = event == RC_EVENT_FINAL;
    gauge->passes += gauge->current;
    return event;
}

uint32_t rc_gauge_push(rc_gauge *gauge, const int16_t *frames, uint32_t count, rc_event *event) {
    if (!gauge->image) {
        *event = RC_EVENT_NONE;
        return count;
    }
    uint32_t taken = rc_features_push(&gauge->extractor, frames, count, event);
    gauge->gap_frames = taken > 0 ? 0 : gauge->gap_frames;
    rc_rate_check_count(&gauge->rate_check, taken);
    *event = follow(gauge, *event);
    return taken;
}

rc_event rc_gauge_control(rc_gauge *gauge, rc_control control) {
    if (!gauge->image) {
        return RC_EVENT_NONE;
    }
    if (control == RC_CONTROL_FINISH) {
        rc_rate_check_pause(&gauge->rate_check);
    }
    return follow(gauge, rc_features_control(&gauge->extractor, control));
}

rc_event rc_gauge_fault(rc_gauge *gauge, uint32_t flags, uint32_t lost_frames) {
    if (!gauge->image) {
        return RC_EVENT_NONE;
    }
    bool was_cutting = gauge->started;
    gauge->current = false;
    gauge->gap_frames = (uint32_t)rc_clamp((int64_t)gauge->gap_frames + lost_frames, 0, INT32_MAX);
    rc_rate_check_pause(&gauge->rate_check); /* the count of lost frames may be a guess */
    rc_event event = follow(gauge, rc_features_fault(&gauge->extractor, flags, lost_frames));
    gauge->cut_short |= was_cutting && !gauge->started;
    gauge->cut_short &= gauge->gap_frames < MAX_GAP_IN_A_CUT_S * (uint32_t)gauge->image->chain.rate;
    return event;
}

void rc_gauge_clock(rc_gauge *gauge, uint32_t now_us) {
    if (gauge->image) {
        rc_rate_check_time(&gauge->rate_check, (uint32_t)gauge->image->chain.rate, now_us);
        gauge->pass_flags |= gauge->rate_check.wrong ? RC_FLAG_WRONG_RATE : 0;
    }
}

rc_check_outcome rc_gauge_measured(rc_gauge *gauge, const rc_reading *reading, int32_t ra) {
    if (!gauge->image || reading->uncorrected.ra <= 0 || reading->number > gauge->passes) {
        return RC_CHECK_NO_ESTIMATE;
    }
    rc_conditions conditions = conditions_of(gauge, &reading->job, reading->number, reading->batch);
    return ra == RC_NO_RA ? rc_checks_remove(&gauge->checks, &conditions)
                          : rc_checks_add(&gauge->checks, &conditions, &reading->uncorrected, ra);
}

uint32_t rc_gauge_correction(const rc_gauge *gauge) {
    if (!gauge->image || !gauge->uses_checks) {
        return NO_CORRECTION;
    }
    uint32_t batch = gauge->checks.batch + (lot_crc(gauge) != gauge->checks.lot_crc);
    rc_conditions conditions = conditions_of(gauge, &gauge->job, gauge->passes + 1, batch);
    rc_estimate any = {1, 1, 1, 0};
    return rc_checks_correct(&gauge->checks, &conditions, &any);
}

void rc_gauge_new_tool(rc_gauge *gauge) {
    gauge->checks.batch++;
    rc_trend_clear(&gauge->trend);
}

bool rc_gauge_restore_checks(rc_gauge *gauge, const rc_checks *stored) {
    if (!gauge->image || stored->model != gauge->image->id || !rc_checks_are_sound(stored)) {
        return false;
    }
    uint32_t calibration_crc = gauge->checks.calibration_crc;
    gauge->checks = *stored;
    rc_checks_resume(&gauge->checks);
    follow_batch(gauge, &gauge->checks.calibration_crc, calibration_crc);
    return true;
}

void rc_gauge_use_checks(rc_gauge *gauge, bool use) {
    gauge->uses_checks = use;
}
