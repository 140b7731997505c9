/* A stretch that the user says is one steady cut: no zero, no trimming, and exact to the frame. Internal. */
#ifndef RC_SPAN_H
#define RC_SPAN_H

#include "rc_features.h"

void rc_span_start(rc_features *extractor);

/* Takes the slice that the slicer has completed. */
rc_cut_outcome rc_span_step(rc_features *extractor);

/* Completes the pool. */
void rc_span_end(rc_features *extractor);

#endif
