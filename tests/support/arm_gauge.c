/* The least that a firmware needs around the generated C, for arm.py to call. */
#include "roughcast.h"

rc_gauge arm_gauge;
rc_event arm_event;

/* The calibration is followed by a value for each input. */
int arm_start_entry(const rc_calibration *calibration) {
    const rc_image *model = roughcast_model();
    if (model == NULL) {
        return 1;
    }
    rc_gauge_init(&arm_gauge, model, calibration);
    rc_job job = arm_gauge.job;
    for (uint32_t i = 0; i < model->inputs; i++) {
        job.value[i] = ((const int32_t *)(calibration + 1))[i];
        job.known |= 1u << i;
    }
    return rc_gauge_set_job(&arm_gauge, &job);
}

uint32_t arm_push_entry(const int16_t *frames, uint32_t count) {
    return rc_gauge_push(&arm_gauge, frames, count, &arm_event);
}

#ifdef ARM_CONTROLS
void arm_control_entry(uint32_t control) {
    arm_event = rc_gauge_control(&arm_gauge, (rc_control)control);
}

void arm_fault_entry(uint32_t flags, uint32_t lost_frames) {
    arm_event = rc_gauge_fault(&arm_gauge, flags, lost_frames);
}

const rc_reading *arm_reading_entry(void) {
    return &arm_gauge.reading;
}
#endif
