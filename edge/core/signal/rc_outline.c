#include "rc_outline.h"

#include "rc_fixed.h"

#define MAX_LEVELS 5
#define MIN_BINS_FOR_SCATTER 8 /* with fewer, entry and exit would be most of them */

/* Tolerances are shares of a level, with this many fraction bits. Each has a floor, for a smooth cut, and
 * grows with the scatter of the bins, for a rough one. */
#define SHARE_BITS RC_TAP_BITS
#define WHOLE (1u << SHARE_BITS)
#define AGREEING(scatter)                                                                                    \
    rc_greatest(WHOLE / 32, 2 * (scatter)) /* narrow, so that few bins of a ramp agree */
#define BELONGING(scatter) rc_greatest(WHOLE / 8, 4 * (scatter)) /* wide enough for taper and warming up */
#define DEPARTING(scatter) rc_greatest(WHOLE / 6, 4 * (scatter))
#define ANOTHER_LEVEL(scatter) rc_greatest(WHOLE / 5, 2 * (scatter))
#define MAX_SCATTER (WHOLE * 3 / 8) /* keeps those within the range of rc_weigh */

#define LOWEST_LEVEL(peak) ((peak) / 64 * 3) /* anything lighter is air, or rubbing */
#define JOLT(level) ((level) / 16 * 5)       /* the least change of force that counts as one */
#define SPARK_OUT(level_before)                                                                              \
    ((level_before) / 16 * 5) /* a third level that is lighter than this cuts nothing */

typedef struct {
    uint32_t low, median, high;
} quartiles;

typedef struct {
    quartiles force, vibration;
} spread;

/* Bins at one level. */
typedef struct {
    uint32_t first, end;
    uint32_t level;
    uint32_t agreeing; /* how many of them are close to it */
} stretch;

/* What is known of the whole outline. */
typedef struct {
    const rc_outline *outline;
    uint32_t peak;
    uint32_t scatter; /* from bin to bin, as a share of the level */
} survey;

static uint32_t level_of(const rc_outline *outline, uint32_t bin) {
    return outline->force[bin] + outline->vibration[bin];
}

static uint32_t share_of(uint32_t level, uint32_t share) {
    return rc_weigh(level, (int32_t)share);
}

/* Shell's sort, since a falling ramp is the worst case of a plain insertion sort. */
static void sort(uint32_t *value, uint32_t count) {
    static const uint8_t GAPS[] = {10, 4, 1};
    for (size_t i = 0; i < sizeof GAPS; i++) {
        uint32_t gap = GAPS[i];
        for (uint32_t *next = value + rc_least(gap, count); next != value + count; next++) {
            uint32_t moving = *next, *place = next;
            for (; place >= value + gap && *(place - gap) > moving; place -= gap) {
                *place = *(place - gap);
            }
            *place = moving;
        }
    }
}

static quartiles quartiles_of(const uint32_t *value, uint32_t count) {
    uint32_t sorted[RC_BINS];
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = value[i];
    }
    sort(sorted, count);
    return (quartiles){sorted[count / 4], sorted[count / 2], sorted[count - 1 - count / 4]};
}

/* How far a value is from the line through its neighbours. A ramp adds nothing to that. */
static uint32_t bend(const uint32_t *value) {
    return rc_difference(value[0], (value[-1] + value[1]) / 2);
}

static survey survey_of(const rc_outline *outline) {
    survey whole = {outline, 0, 0};
    uint32_t value[RC_BINS], count = outline->count;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        whole.peak = rc_greatest(whole.peak, level_of(outline, i));
        total += level_of(outline, i);
    }
    if (count >= MIN_BINS_FOR_SCATTER) {
        for (uint32_t i = 1; i + 1 < count; i++) {
            value[i - 1] = bend(&outline->force[i]) + bend(&outline->vibration[i]);
        }
        sort(value, count - 2);
        uint32_t mean = (uint32_t)rc_proportion(total, 1, count);
        whole.scatter =
            rc_least((uint32_t)rc_proportion(value[(count - 3) / 2], WHOLE, mean + 1), MAX_SCATTER);
    }
    return whole;
}

/* The level with which most of bins `first` to `end` - 1 agree, and the higher of two such. */
static stretch commonest_level(const survey *whole, uint32_t first, uint32_t end) {
    uint32_t level[RC_BINS], count = 0, share = AGREEING(whole->scatter);
    for (uint32_t bin = first; bin < end; bin++) {
        level[count] = level_of(whole->outline, bin);
        count += level[count] >= LOWEST_LEVEL(whole->peak);
    }
    sort(level, count);
    stretch best = {first, end, 0, 0};
    for (uint32_t i = 0, low = 0, high = 0; i < count; i++) {
        uint32_t tolerance = share_of(level[i], share);
        while (level[low] + tolerance < level[i]) {
            low++;
        }
        while (high < count && level[high] <= level[i] + tolerance) {
            high++;
        }
        if (high - low >= best.agreeing) {
            best.agreeing = high - low;
            best.level = level[(low + high) / 2];
        }
    }
    return best;
}

/* Whether the level still climbs steeply from `bin` to `further`, as on an entry or, backwards, an exit. */
static bool is_on_ramp(const survey *whole, uint32_t bin, uint32_t further, uint32_t level) {
    uint32_t here = level_of(whole->outline, bin) + share_of(level, AGREEING(whole->scatter));
    return here < level && here < level_of(whole->outline, further);
}

/* From the first to the last run of bins at the commonest level. The force and the vibration must both be
 * alike: the bump with which a feed stops may be at the level of the cut, but it is heavier and quieter. */
static stretch find_stretch(const survey *whole, uint32_t first, uint32_t end) {
    const rc_outline *outline = whole->outline;
    stretch found = commonest_level(whole, first, end);
    if (found.agreeing == 0) {
        return found;
    }
    uint32_t vibration[RC_BINS], count = 0, tolerance = share_of(found.level, AGREEING(whole->scatter));
    for (uint32_t bin = first; bin < end; bin++) {
        vibration[count] = outline->vibration[bin];
        count += rc_difference(level_of(outline, bin), found.level) <= tolerance;
    }
    sort(vibration, count);
    uint32_t usual_vibration = rc_least(vibration[(count - 1) / 2], found.level);
    uint32_t usual_force = found.level - usual_vibration;

    uint32_t longest = 0;
    tolerance = share_of(found.level, BELONGING(whole->scatter));
    for (uint32_t bin = first, run = 0; bin < end; bin++) {
        uint32_t distance = rc_difference(outline->force[bin], usual_force) +
                            rc_difference(outline->vibration[bin], usual_vibration);
        run = distance <= tolerance ? run + 1 : 0;
        if (run > longest && longest < 2) { /* a lone bin counts only if there is no run of two */
            longest = run;
            found.first = bin + 1 - run;
        }
        if (run > 0 && run >= rc_least(longest, 2)) {
            found.end = bin + 1;
        }
    }
    while (found.end - found.first > 2 && is_on_ramp(whole, found.first, found.first + 2, found.level)) {
        found.first++;
    }
    while (found.end - found.first > 2 && is_on_ramp(whole, found.end - 1, found.end - 3, found.level)) {
        found.end--;
    }
    return found;
}

/* Joins neighbours whose levels differ little, as when a cut grows slowly heavier. Returns how many are left.
 */
static uint32_t join_alike(const survey *whole, stretch *level, uint32_t count) {
    stretch *last = level;
    for (const stretch *next = level + 1; next != level + count; next++) {
        uint32_t heavier = rc_greatest(last->level, next->level);
        if (rc_difference(last->level, next->level) <= share_of(heavier, ANOTHER_LEVEL(whole->scatter))) {
            last->end = next->end;
            last->level = next->level;
        } else {
            *++last = *next;
        }
    }
    return (uint32_t)(last - level) + 1;
}

/* Lists the lasting levels in order of time, and returns how many there are. */
static uint32_t find_levels(const survey *whole, stretch *level) {
    const rc_outline *outline = whole->outline;
    uint32_t count = 1;
    level[0] = find_stretch(whole, 0, outline->count);
    /* Another level lasts from one to two seconds at least, by the length of the commonest. */
    uint32_t lasting = rc_least(rc_greatest(level[0].agreeing / 4, outline->a_second), 2 * outline->a_second);
    lasting = rc_greatest(lasting, outline->long_bins ? 2 : 3);   /* two bins of a slow entry may agree */
    for (uint32_t gap = 0; gap <= count && count < MAX_LEVELS;) { /* each gap lies before level[gap] */
        uint32_t first = gap > 0 ? level[gap - 1].end : 0,
                 end = gap < count ? level[gap].first : outline->count;
        stretch found = {first, end, 0, 0};
        if (end - first >= lasting) {
            found = find_stretch(whole, first, end);
        }
        if (found.agreeing < lasting) {
            gap++;
            continue;
        }
        for (uint32_t i = count++; i > gap; i--) {
            level[i] = level[i - 1];
        }
        level[gap] = found;
    }
    return join_alike(whole, level, count);
}

/* Whether `value` is beyond the quartiles by more than `halves` halves of their range, and by `least`. */
static bool is_outlier(uint32_t value, const quartiles *usual, uint32_t halves, uint32_t least) {
    uint32_t margin = rc_greatest((usual->high - usual->low) / 2 * halves, least);
    return value > usual->high + margin || value + margin < usual->low;
}

/* The last of the entry and the first of the exit are beyond Tukey's inner fences. */
static bool is_edge(const rc_outline *outline, uint32_t bin, const spread *usual) {
    uint32_t least = (usual->force.median + usual->vibration.median) / 128;
    return is_outlier(outline->force[bin], &usual->force, 3, least) ||
           is_outlier(outline->vibration[bin], &usual->vibration, 3, least) ||
           outline->vibration[bin] >
               2 * usual->vibration.median + least; /* of a few bins, the edges set the fences */
}

/* A jolt is beyond Tukey's outer fences, and by enough to mark the surface. */
static bool is_jolt(const rc_outline *outline, uint32_t bin, const spread *usual) {
    uint32_t level = usual->force.median + usual->vibration.median;
    return is_outlier(outline->force[bin], &usual->force, 6, JOLT(level)) ||
           outline->vibration[bin] > 3 * usual->vibration.high + level / 16;
}

/* How many of `count` bins are entry or exit, going inwards from bin `outer` by `step`. The far side of a
 * bump passes through the level of the cut, so one or two ordinary bins do not end the search. */
static uint32_t edge_length(const rc_outline *outline, const spread *usual, uint32_t outer, int32_t step,
                            uint32_t count) {
    uint32_t length = 0, reach = rc_least(outline->a_second / 2, count / 4);
    for (uint32_t i = 0; i < count / 2 && i <= length + reach; i++) {
        uint32_t bin = outer + (uint32_t)step * i;
        bool near = i <= length + (i == 1 && reach > 0);
        if (near ? is_edge(outline, bin, usual) : i <= reach && is_jolt(outline, bin, usual)) {
            length = i + 1;
        }
    }
    return length;
}

/* Whether bins from `first` on are heavier or louder than the steady part for over a second, or lighter
 * within it. Quartiles would hide a stretch that long, so it is judged by the medians. */
static bool has_departure(const survey *whole, const rc_steady_part *part, uint32_t first) {
    const rc_outline *outline = whole->outline;
    uint32_t force = part->level - part->vibration,
             tolerance = share_of(part->level, DEPARTING(whole->scatter));
    for (uint32_t bin = first, run = 0; bin < outline->count; bin++) {
        bool inside = bin >= part->first && bin < part->end;
        bool heavier = outline->force[bin] > force + tolerance;
        bool lighter = inside && outline->force[bin] + tolerance < force;
        bool louder = outline->vibration[bin] > 2 * part->vibration + part->level / 32;
        run =
            heavier || lighter || (louder && (inside || level_of(outline, bin) > part->level)) ? run + 1 : 0;
        if (run > outline->a_second + !inside) { /* a bump at either end may straddle one bin more */
            return true;
        }
    }
    return false;
}

rc_steady_part rc_outline_find_steady(const rc_outline *outline) {
    survey whole = survey_of(outline);
    stretch level[MAX_LEVELS];
    uint32_t count = find_levels(&whole, level);
    if (count > 2 && level[count - 1].level < SPARK_OUT(level[count - 2].level)) {
        count--;
    }
    bool descending = true;
    for (uint32_t i = 1; i < count; i++) {
        descending &= level[i].level < level[i - 1].level;
    }
    const stretch *last = &level[count - 1];
    uint32_t length = last->end - last->first;
    spread usual = {quartiles_of(&outline->force[last->first], length),
                    quartiles_of(&outline->vibration[last->first], length)};
    uint32_t entry = edge_length(outline, &usual, last->first, 1, length);
    rc_steady_part part = {
        .first = last->first + entry,
        .end = last->end - edge_length(outline, &usual, last->end - 1, -1, length - entry),
        .level = usual.force.median + usual.vibration.median,
        .vibration = usual.vibration.median,
        .swing = usual.force.high - usual.force.low + usual.vibration.high - usual.vibration.low,
        .peak = whole.peak,
        .levels = descending ? count : 1,
    };
    part.disturbed = !descending || has_departure(&whole, &part, count > 1 ? part.first : 0);
    for (uint32_t bin = part.first; bin < part.end; bin++) {
        part.disturbed |= is_jolt(outline, bin, &usual);
    }
    return part;
}
