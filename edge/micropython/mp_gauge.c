/* The gauge, for ra_gauge.py. Python can pass three words to each mp_ function, and takes one back. */
#include "rc_gauge.h"

typedef struct {
    rc_gauge gauge;
    uint32_t channels;
    uint32_t now_us;
    uint32_t fed; /* frames of the present buffer that the gauge has taken */
} mp_gauge;

uint32_t mp_size(void) {
    return sizeof(mp_gauge);
}

void mp_init(mp_gauge *state, const rc_image *image, const rc_calibration *calibration) {
    rc_gauge_init(&state->gauge, image, calibration);
    state->channels = (uint32_t)calibration->channels;
}

void mp_set_range(mp_gauge *state, int32_t lowest, int32_t highest) {
    rc_gauge_set_range(&state->gauge, lowest, highest);
}

static bool brings_reading(rc_event event) {
    return event == RC_EVENT_PROVISIONAL || event == RC_EVENT_FINAL;
}

/* Stops at each reading; the same call then goes on from there. False once all the frames are taken. */
uint32_t mp_feed(mp_gauge *state, const int16_t *frames, uint32_t count) {
    while (state->fed < count) {
        rc_event event;
        const int16_t *next = frames + state->fed * state->channels;
        state->fed += rc_gauge_push(&state->gauge, next, count - state->fed, &event);
        if (brings_reading(event)) {
            return true;
        }
    }
    return false;
}

void mp_new_buffer(mp_gauge *state) {
    state->fed = 0;
}

uint32_t mp_control(mp_gauge *state, uint32_t control) {
    return brings_reading(rc_gauge_control(&state->gauge, (rc_control)control));
}

uint32_t mp_lost(mp_gauge *state, uint32_t frames) {
    return brings_reading(rc_gauge_fault(&state->gauge, RC_FLAG_LOST_SAMPLES, frames));
}

void mp_dressed(mp_gauge *state) {
    rc_gauge_dressed(&state->gauge, 0);
}

void mp_new_tool(mp_gauge *state) {
    rc_gauge_new_tool(&state->gauge);
}

uint32_t mp_measured(mp_gauge *state, const rc_reading *reading, int32_t ra) {
    return rc_gauge_measured(&state->gauge, reading, ra);
}

/* MicroPython's own clock wraps before 2^32, so Python gives the time since the last call. */
void mp_clock(mp_gauge *state, uint32_t elapsed_us) {
    state->now_us += elapsed_us;
    rc_gauge_clock(&state->gauge, state->now_us);
}

uint32_t mp_set_job(mp_gauge *state, const rc_job *job) {
    return rc_gauge_set_job(&state->gauge, job);
}

uint32_t mp_is_current(const mp_gauge *state) {
    return state->gauge.current;
}

void mp_reading(const mp_gauge *state, rc_reading *reading) {
    *reading = state->gauge.reading;
}

void mp_predict(const rc_image *image, const int32_t *values, rc_estimate *estimate) {
    rc_network_predict(image, values, 1, estimate);
}
