/* Stroke mode: picks the cutting strokes of a part from among spark-outs, knocks and dressing. */
#ifndef RC_STROKES_H
#define RC_STROKES_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_chain.h"
#include "rc_tables.h"

typedef struct {
    uint32_t start, frames; /* the low 32 bits of its first steady frame, and how many there are */
    int32_t feature[RC_FEATURE_COUNT];
} rc_stroke;

typedef struct {
    uint32_t level, slices;
} rc_stroke_size;

typedef struct {
    bool brief;          /* there is one stroke, and that might have been a knock */
    uint32_t count;      /* cutting strokes */
    uint32_t doubts;     /* a bit for each of them, the newest lowest, whose zero had shifted */
    uint32_t spark_outs; /* lighter strokes since the newest */
    uint32_t end;        /* the low 32 bits of the frame where the newest ended */
    uint32_t idle;       /* slices since the wheel last cut */
    uint32_t odd_run;    /* strokes in a row that were like `odd`, and not like `usual` */
    rc_stroke_size usual, odd;
    rc_stroke stroke[RC_MAX_STROKES]; /* the newest, in no order */
} rc_strokes;

/* Whether a stroke of this size cuts. If so, it counts as the newest of `count`. */
bool rc_strokes_admit(rc_strokes *part, rc_stroke_size size);

/* Averages the features of `count` strokes by their length, and returns their frames. `start` comes in as the
 * present frame, and leaves as that of the earliest stroke. */
uint32_t rc_strokes_pool(const rc_stroke *strokes, uint32_t count, uint32_t *start, int32_t *feature);

#endif
