/* Opens and closes the extractor's passes, for the stream (rc_features.c) and its controls (rc_controls.c).
 * Internal. */
#ifndef RC_PHASES_H
#define RC_PHASES_H

#include "rc_features.h"

#define RC_TAINTED_SLICES 2        /* a pass that starts this soon after a fault may have started in it */
#define RC_FAULT_HOLDOFF_SLICES 25 /* faults that are closer than this are one */

/* Whether a pass may have several contacts. */
bool rc_phase_is_pooling(const rc_features *extractor);

/* Opens a pass. */
rc_event rc_phase_start(rc_features *extractor);

/* Makes extractor->pass of extractor->found. */
void rc_phase_describe(rc_features *extractor, uint32_t flags);

/* Closes the pass with nothing to report. */
rc_event rc_phase_cancel(rc_features *extractor);

/* Closes the pass, and reports extractor->found with these `flags` too. */
rc_event rc_phase_conclude(rc_features *extractor, uint32_t flags);

/* Makes extractor->found of the span so far. */
void rc_phase_measure_span(rc_features *extractor);

/* Adds the contact that has ended to the part. What withholds Ra counts even if the contact does not. */
void rc_phase_add_to_part(rc_features *extractor);

/* One brief stroke might have been a knock. A gate always gives a reading, if only to say why there is none.
 */
rc_event rc_phase_conclude_part(rc_features *extractor, uint32_t flags);

#endif
