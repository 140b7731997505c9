#include "rc_setting.h"

#include "rc_fixed.h"

/* A number is counted in 32nds of its column's unit, which is the spread of its trained values. */
#define STEP_BITS 5

/* A speed as the control logs it strays by less than this; the levels of an experiment lie further apart. */
#define TOLERANCE_STEPS 4

/* No two levels of a category match. */
#define STEPS_PER_LEVEL (TOLERANCE_STEPS + 1)

void rc_setting_init(rc_setting *setting, const rc_image *image, const int32_t *values) {
    rc_clear(setting, sizeof *setting);
    uint32_t parameters = 0;
    for (uint32_t i = 0; i < image->inputs; i++) {
        const rc_input *input = rc_image_input(image, i);
        if (rc_input_is_settable(input)) {
            int64_t steps = input->kind == RC_INPUT_CATEGORY
                                ? INT8_MIN + (int64_t)values[i] * STEPS_PER_LEVEL
                                : rc_network_column(input, values[i]) >> (RC_UNIT_BITS - STEP_BITS);
            int8_t *place = &setting->step[parameters++ % RC_SETTING_PLACES];
            *place = (int8_t)rc_clamp(*place + steps, INT8_MIN, INT8_MAX);
        }
    }
}

bool rc_setting_matches(const rc_setting *a, const rc_setting *b) {
    for (uint32_t i = 0; i < RC_SETTING_PLACES; i++) {
        if (rc_magnitude(a->step[i] - b->step[i]) > TOLERANCE_STEPS) {
            return false;
        }
    }
    return true;
}
