#include "rc_trend.h"

#include "rc_fixed.h"
#include "rc_log_ra.h"

/* Fewer passes than this rise in a line by chance too often. */
#define MIN_PASSES 4

/* The slope must be this many standard errors. It is tested after every pass, so the bar is high. */
#define MIN_SIGNIFICANCE 5

/* A few passes can scatter very little by luck, so the scatter is taken to be at least this. */
#define MIN_SCATTER RC_LOG_RA_PERCENT(1)

/* The line is fitted to passes within this many of the last, and within this step in log Ra of it. Both
 * keep the sums in range. */
#define MAX_AGE_PASSES 64
#define MAX_STEP RC_LOG_RA_PERCENT(100)

/* Fraction bits of the line's level and slope. */
#define LINE_BITS 8

/* A least-squares line through log Ra, with the last pass as its origin. */
typedef struct {
    int32_t level, slope;
    bool rises;
} line;

void rc_trend_clear(rc_trend *trend) {
    trend->count = 0;
}

static void drop_oldest(rc_trend *trend) {
    trend->count--;
    for (uint32_t i = 0; i < trend->count; i++) {
        trend->point[i] = trend->point[i + 1];
    }
}

void rc_trend_add(rc_trend *trend, const rc_setting *setting, uint32_t since_dressing, int32_t ra) {
    if (trend->count == 0 || since_dressing <= trend->point[trend->count - 1].since_dressing ||
        !rc_setting_matches(&trend->setting, setting)) {
        trend->count = 0;
        trend->setting = *setting;
    }
    while (trend->count == RC_TREND_PASSES ||
           (trend->count > 0 && since_dressing - trend->point[0].since_dressing > MAX_AGE_PASSES)) {
        drop_oldest(trend);
    }
    trend->point[trend->count++] = (rc_trend_point){since_dressing, rc_log_ra(ra)};
}

static line fit(const rc_trend_point *points, int32_t count) {
    const rc_trend_point *last = &points[count - 1];
    int32_t sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0;
    for (const rc_trend_point *point = points; point <= last; point++) {
        int32_t x = -(int32_t)(last->since_dressing - point->since_dressing);
        int32_t y = rc_clamp(point->log_ra - last->log_ra, -MAX_STEP, MAX_STEP);
        sum_x += x;
        sum_y += y;
        sum_xx += x * x;
        sum_xy += x * y;
        sum_yy += y * y;
    }
    /* Sums about the means, times the count. */
    int32_t xx = count * sum_xx - sum_x * sum_x;
    int64_t xy = (int64_t)count * sum_xy - (int64_t)sum_x * sum_y;
    int64_t yy = (int64_t)count * sum_yy - (int64_t)sum_y * sum_y;
    int32_t slope = rc_proportion((uint64_t)xy, 1 << LINE_BITS, (uint32_t)xx);
    int64_t levels = (int64_t)sum_y * (1 << LINE_BITS) - (int64_t)slope * sum_x;

    /* Student's t, squared, is the explained sum of squares over the scatter's variance. */
    int64_t explained = rc_round_shift(xy * slope, LINE_BITS);
    int64_t unexplained = yy - explained + count * (count - 2) * MIN_SCATTER * MIN_SCATTER;
    bool significant = explained * (count - 2) >= MIN_SIGNIFICANCE * MIN_SIGNIFICANCE * unexplained;
    return (line){rc_proportion((uint64_t)levels, 1, (uint32_t)count), slope, slope > 0 && significant};
}

int32_t rc_trend_parts_left(const rc_trend *trend, uint32_t correction, int32_t ra_max) {
    if (trend->count < MIN_PASSES || ra_max <= 0) {
        return RC_NO_FORECAST;
    }
    line wear = fit(trend->point, (int32_t)trend->count);
    if (!wear.rises) {
        return RC_NO_FORECAST;
    }
    int32_t log_correction = rc_log_ra((int32_t)correction) - rc_log_ra(1 << RC_RATIO_BITS);
    int32_t last = trend->point[trend->count - 1].log_ra + log_correction;
    int32_t margin = (rc_log_ra(ra_max) - last) * (1 << LINE_BITS) - wear.level;
    int32_t parts =
        margin > 0 ? rc_proportion((uint64_t)(margin - wear.slope / 2), 1, (uint32_t)wear.slope) : 0;
    return parts <= (int32_t)trend->count ? parts : RC_NO_FORECAST;
}
