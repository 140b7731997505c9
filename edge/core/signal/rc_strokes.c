#include "rc_strokes.h"

#include "rc_fixed.h"

#define ODD_TO_USUAL 3
#define USUAL_BITS 2

/* A slice more or less is only where the stroke happened to start. */
static bool lasts_alike(rc_stroke_size a, rc_stroke_size b) {
    return a.slices / 2 <= b.slices + 1 && b.slices / 2 <= a.slices + 1;
}

bool rc_strokes_admit(rc_strokes *part, rc_stroke_size size) {
    uint32_t usual = part->usual.level;
    bool alike = lasts_alike(size, part->usual);
    if (part->count == 0 || size.level > usual + usual / 2) {
        if (part->count > 1 && !alike && size.slices < part->usual.slices) {
            return false; /* a knock */
        }
        part->count = 0; /* those before it had not reached the full depth */
    } else if (!alike || size.level < usual - 3 * (usual / 16)) {
        /* A spark-out is lighter each time. Finishing strokes are lighter, but all the same. */
        bool same = part->odd_run > 0 && lasts_alike(size, part->odd) &&
                    rc_magnitude((int32_t)(size.level - part->odd.level)) < part->odd.level / 8;
        if (!same) {
            part->odd = size;
            part->odd_run = 0;
        }
        part->spark_outs += alike;
        if (++part->odd_run < ODD_TO_USUAL || size.level < usual / 4) {
            return false;
        }
        part->count = 0;
    }
    part->usual.level = (uint32_t)rc_follow((int32_t)usual, (int32_t)size.level, part->count++, USUAL_BITS);
    part->usual.slices = size.slices;
    part->odd_run = part->spark_outs = 0;
    return true;
}

uint32_t rc_strokes_pool(const rc_stroke *strokes, uint32_t count, uint32_t *start, int32_t *feature) {
    uint32_t now = *start, frames = 0; /* eight strokes of an hour are below 2^30 */
    for (const rc_stroke *stroke = strokes; stroke != strokes + count; stroke++) {
        *start = now - stroke->start > now - *start ? stroke->start : *start;
        frames += stroke->frames;
        for (int i = 0; i < RC_FEATURE_COUNT; i++) {
            int64_t change = (int64_t)stroke->feature[i] - feature[i];
            feature[i] += rc_proportion((uint64_t)change, stroke->frames, frames);
        }
    }
    return frames;
}
