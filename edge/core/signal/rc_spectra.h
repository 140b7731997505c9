/* The spectra of a contact's windows, kept until it is known which of them lie in the steady part. */
#ifndef RC_SPECTRA_H
#define RC_SPECTRA_H

#include <stdbool.h>
#include <stdint.h>

#include "rc_window.h"

#define RC_MAX_SPECTRA 10

/* All zeros is empty. */
typedef struct {
    uint32_t count;
    rc_window_result stretch[RC_MAX_SPECTRA]; /* in order; each is a window, or several in a row */
} rc_spectra;

void rc_spectra_add(rc_spectra *spectra, const rc_window_result *window);

/* Adds up those within slices `first` to `end` - 1, or else those that lie mostly there. False if none does.
 */
bool rc_spectra_total(const rc_spectra *spectra, uint32_t first, uint32_t end, rc_spectrum *total);

#endif
