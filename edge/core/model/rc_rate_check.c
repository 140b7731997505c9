#include "rc_rate_check.h"

#define US_PER_S 1000000

/* One part in this many: 2 % in the rate moves Ra by about 1 %, and any crystal is far better. */
#define TOLERANCE_DIVISOR 50

/* Frames wait in buffers, so this much of them may be early or late at any moment. */
#define LATENCY_US 100000

/* A window this long that is within the tolerance, with no allowance for latency, shows a right rate. A new
 * one then starts, so that a long spell at the right rate cannot hide a change. */
#define WINDOW_US 2000000

void rc_rate_check_count(rc_rate_check *check, uint32_t frames) {
    check->frames += frames;
}

void rc_rate_check_time(rc_rate_check *check, uint32_t rate, uint32_t now_us) {
    if (check->timing) {
        uint32_t elapsed_us = now_us - check->start_us;
        /* In millionths of a frame, which needs no division. */
        int64_t expected = (int64_t)elapsed_us * rate, counted = (int64_t)check->frames * US_PER_S;
        int64_t error = counted > expected ? counted - expected : expected - counted;
        if ((error - (int64_t)LATENCY_US * rate) * TOLERANCE_DIVISOR > expected) {
            check->wrong = true;
        } else if (elapsed_us >= WINDOW_US && error * TOLERANCE_DIVISOR <= expected) {
            check->wrong = false;
        } else {
            return; /* too soon to tell */
        }
    }
    check->timing = true;
    check->start_us = now_us;
    check->frames = 0;
}

void rc_rate_check_pause(rc_rate_check *check) {
    check->timing = false;
}
