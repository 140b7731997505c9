#include "rc_spectra.h"

#include "rc_fixed.h"

/* Joins the two neighbours that are shortest together. The first stretch is spared: it holds the entry. */
static void make_room(rc_spectra *spectra) {
    rc_window_result *stretch = spectra->stretch;
    uint32_t best = 1;
    for (uint32_t i = 2; i + 1 < spectra->count; i++) {
        if (stretch[i + 1].end - stretch[i].first < stretch[best + 1].end - stretch[best].first) {
            best = i;
        }
    }
    rc_spectrum_add(&stretch[best].spectrum, &stretch[best + 1].spectrum);
    stretch[best].end = stretch[best + 1].end;
    spectra->count--;
    for (uint32_t i = best + 1; i < spectra->count; i++) {
        stretch[i] = stretch[i + 1];
    }
}

void rc_spectra_add(rc_spectra *spectra, const rc_window_result *window) {
    if (spectra->count == RC_MAX_SPECTRA) {
        make_room(spectra);
    }
    spectra->stretch[spectra->count++] = *window;
}

static bool add_up(const rc_spectra *spectra, uint32_t first, uint32_t end, bool wholly, rc_spectrum *total) {
    bool found = false;
    for (uint32_t i = 0; i < spectra->count; i++) {
        const rc_window_result *stretch = &spectra->stretch[i];
        uint32_t middle = (stretch->first + stretch->end) / 2;
        if (wholly ? stretch->first >= first && stretch->end <= end : middle >= first && middle < end) {
            rc_spectrum_add(total, &stretch->spectrum);
            found = true;
        }
    }
    return found;
}

bool rc_spectra_total(const rc_spectra *spectra, uint32_t first, uint32_t end, rc_spectrum *total) {
    rc_clear(total, sizeof *total);
    return add_up(spectra, first, end, true, total) || add_up(spectra, first, end, false, total);
}
