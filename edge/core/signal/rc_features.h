/* From ADC frames to passes and their features. Any chunking of the stream gives the same bits. */
#ifndef RC_FEATURES_H
#define RC_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_chain.h"
#include "rc_cut.h"
#include "rc_profile.h"
#include "rc_slicer.h"
#include "rc_strokes.h"
#include "rc_tables.h"

typedef struct {
    uint64_t start_frame, end_frame;   /* the steady part, counted from rc_features_init */
    uint32_t steady_frames;            /* fewer than end - start in stroke mode, which leaves out the air */
    int32_t feature[RC_FEATURE_COUNT]; /* units in rc_tables.h */
    uint16_t measured;                 /* a bit for each feature that has a value */
    uint16_t spark_outs;               /* in stroke mode, the lighter strokes after the last that cut */
    int32_t noise;                     /* deviation of the normal force in air, in the unit of forces */
    uint32_t flags;
} rc_pass;

typedef enum {
    RC_EVENT_NONE,
    RC_EVENT_START,       /* contact, or an opened gate: the last reading is no longer current */
    RC_EVENT_PROVISIONAL, /* a long pass has a result so far */
    RC_EVENT_FINAL,       /* the pass is over; it may come with no START before it, to report a fault */
    RC_EVENT_CANCELLED    /* what STARTed was a touch or a knock, not a pass */
} rc_event;

typedef enum {
    RC_CONTROL_TARE,       /* the sensor is in air now: take a new zero */
    RC_CONTROL_INHIBIT,    /* look for no passes, as while dressing */
    RC_CONTROL_RESUME,     /* look for them again, from a new zero */
    RC_CONTROL_GATE_OPEN,  /* from now on the gate marks passes, not contact detection */
    RC_CONTROL_GATE_CLOSE, /* ends the gated pass */
    RC_CONTROL_AUTOMATIC,  /* back to contact detection */
    RC_CONTROL_SPAN,       /* every frame from now until FINISH is one steady cut, unzeroed */
    RC_CONTROL_FINISH      /* the stream ends here: conclude whatever is open */
} rc_control;

typedef struct rc_features {
    bool open; /* a pass has STARTed */

    bool inhibited, gated, gate_open, fault_reported;
    uint8_t priming;        /* slices of the next frame that the filters still need as their past */
    uint8_t blind;          /* slices to ignore */
    uint8_t fault_holdoff;  /* slices until the last fault is forgotten */
    uint8_t standing_flags; /* for every pass */
    uint8_t needed;         /* a bit for each axis that the chain's features come from */
    uint8_t measurable;     /* a bit for each of those features that the sensor can give */
    const rc_chain *chain;
    rc_profile profile;
    uint32_t flags; /* for the pass under way, or one that starts at once */

    int32_t first; /* the sample that the filters were primed with */
    bool in_span;  /* every frame is steady cut, as RC_CONTROL_SPAN asked */
    uint64_t frame;
    rc_pass pass; /* valid after a PROVISIONAL or FINAL event, until the next call */
    rc_slicer slicer;

    rc_cut cut;
    rc_strokes strokes;
} rc_features;

/* `chain` must outlive the extractor; `calibration` is copied. */
void rc_features_init(rc_features *extractor, const rc_chain *chain, const rc_calibration *calibration);

/* Tells the extractor what an ordinary pass is like. Call it after rc_features_init; `profile` is copied. */
void rc_features_expect(rc_features *extractor, const rc_profile *profile);

/* Takes interleaved frames up to the first event, and returns how many it took. */
uint32_t rc_features_push(rc_features *extractor, const int16_t *frames, uint32_t count, rc_event *event);

rc_event rc_features_control(rc_features *extractor, rc_control control);

/* The stream is broken here, for the reasons in `flags`: no pass that this touches may give an Ra.
 * A converter fault, or a gap in the air that could hide a pass, gives one FINAL however often it is told. */
rc_event rc_features_fault(rc_features *extractor, uint32_t flags, uint32_t lost_frames);

/* Whether a pass has STARTed and not yet ended. */
bool rc_features_is_cutting(const rc_features *extractor);

#endif
