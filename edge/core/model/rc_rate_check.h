/* Compares the frames that have come with a firmware's clock, to notice samples at the wrong rate. */
#ifndef RC_RATE_CHECK_H
#define RC_RATE_CHECK_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool timing;       /* a window is open */
    bool wrong;        /* the last window to decide had too many frames or too few */
    uint32_t start_us; /* of the window */
    uint32_t frames;   /* in it so far, lost ones too */
} rc_rate_check;

void rc_rate_check_count(rc_rate_check *check, uint32_t frames);

/* All frames counted so far have come by `now_us`, which may wrap. `rate` is the frames a second expected. */
void rc_rate_check_time(rc_rate_check *check, uint32_t rate, uint32_t now_us);

/* The stream stopped for an unknown time, which says nothing about its rate. */
void rc_rate_check_pause(rc_rate_check *check);

#endif
