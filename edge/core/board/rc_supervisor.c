#include "rc_supervisor.h"

#include "rc_config.h"
#include "rc_report.h"

#define LONGEST_BREAK_S 2u /* after a longer one, another cut may have begun */

static bool is_measuring(const rc_board *board) {
    return board->image && board->task == RC_TASK_MEASURE;
}

rc_state rc_supervisor_state(const rc_board *board) {
    return board->task != RC_TASK_MEASURE ? RC_STATE_STORING
           : board->faults                ? RC_STATE_FAULT
           : !board->image                ? RC_STATE_NO_MODEL
           : board->gauge.started         ? RC_STATE_CUTTING
           : board->inhibited             ? RC_STATE_INHIBITED
                                          : RC_STATE_AIR;
}

rc_error rc_supervisor_check_idle(const rc_board *board) {
    return board->task != RC_TASK_MEASURE ? RC_ERROR_BUSY
           : board->gauge.started         ? RC_ERROR_CUTTING
                                          : RC_ERROR_NONE;
}

const rc_record *rc_supervisor_record(const rc_board *board, uint32_t number) {
    const rc_record *record = &board->history[number % RC_HISTORY];
    return number > 0 && record->reading.number == number ? record : NULL;
}

const rc_reading *rc_supervisor_current(const rc_board *board) {
    const rc_record *record = rc_supervisor_record(board, board->gauge.passes);
    return board->current && record && is_measuring(board) ? &record->reading : NULL;
}

/* A fault that ends a pass also costs the zero, so what is left of the cut comes as a pass with no zero. It
 * has been counted and reported already. */
static rc_event without_remainder(rc_board *board, rc_event event) {
    rc_gauge *gauge = &board->gauge;
    bool remainder = board->cut_short && (gauge->reading.estimate.flags & RC_FLAG_NO_ZERO);
    board->cut_short &= event != RC_EVENT_FINAL;
    if (event != RC_EVENT_FINAL || !remainder) {
        return event;
    }
    gauge->passes--;
    gauge->since_dressing -= gauge->since_dressing > 0;
    return RC_EVENT_CANCELLED;
}

static void follow(rc_board *board, rc_event event) {
    if (event == RC_EVENT_NONE) {
        return;
    }
    event = without_remainder(board, event);
    board->current = event == RC_EVENT_FINAL && !board->faults;
    if (event == RC_EVENT_PROVISIONAL || event == RC_EVENT_FINAL) {
        rc_record record = {board->gauge.reading, rc_config_calibration_id(&board->settings.calibration)};
        record.reading.pass.start_frame += board->gauge_origin;
        record.reading.pass.end_frame += board->gauge_origin;
        rc_report_reading(board, "reading", &record);
        if (event == RC_EVENT_FINAL) {
            board->history[record.reading.number % RC_HISTORY] = record;
            board->reading_us = board->now_us;
        }
    }
    rc_report_changes(board);
}

void rc_supervisor_control(rc_board *board, rc_control control) {
    if (is_measuring(board)) {
        follow(board, rc_gauge_control(&board->gauge, control));
    }
}

void rc_supervisor_gate(rc_board *board, rc_control gate) {
    if (gate != board->gate) {
        board->gate = gate;
        board->current &= gate != RC_CONTROL_GATE_OPEN; /* even while inhibited */
        rc_supervisor_control(board, gate);
    }
}

void rc_supervisor_dressed(rc_board *board, uint32_t passes_ago) {
    if (passes_ago != board->gauge.since_dressing) {
        board->gauge.since_dressing = passes_ago;
        rc_report_status(board);
    }
}

void rc_supervisor_follow_inhibit(rc_board *board) {
    bool inhibited = board->inhibit_command || (board->pins & RC_PIN_INHIBIT);
    if (inhibited != board->inhibited) {
        board->inhibited = inhibited;
        rc_supervisor_control(board, inhibited ? RC_CONTROL_INHIBIT : RC_CONTROL_RESUME);
    }
}

void rc_supervisor_restart(rc_board *board) {
    rc_gauge *gauge = &board->gauge;
    if (!board->image) {
        return;
    }
    rc_job job = gauge->job;
    uint32_t passes = gauge->passes, since_dressing = gauge->since_dressing;
    rc_gauge_init(gauge, board->image, &board->settings.calibration);
    gauge->job = job;
    gauge->passes = passes;
    gauge->since_dressing = since_dressing;
    board->gauge_origin = board->last_good_frame = board->frames;
    if (board->inhibited) {
        rc_supervisor_control(board, RC_CONTROL_INHIBIT);
    }
    if (board->gate != RC_CONTROL_AUTOMATIC) {
        rc_supervisor_control(board, board->gate);
    }
}

rc_error rc_supervisor_check_image(const rc_board *board, const rc_image *image, uint32_t size) {
    rc_status status = rc_image_check(image, size);
    return status == RC_UNKNOWN_VERSION                       ? RC_ERROR_UNKNOWN_VERSION
           : status != RC_OK                                  ? RC_ERROR_CORRUPT_IMAGE
           : (uint32_t)image->chain.rate != board->shell.rate ? RC_ERROR_WRONG_RATE
                                                              : RC_ERROR_NONE;
}

void rc_supervisor_load_model(rc_board *board) {
    const rc_slot_header *slot = rc_store_newest(&board->store, RC_MODELS_OFFSET, RC_MODEL_SLOT_BYTES);
    board->refusal =
        slot ? rc_supervisor_check_image(board, rc_store_content(slot), slot->size) : RC_ERROR_NONE;
    board->image = slot && !board->refusal ? rc_store_content(slot) : NULL;
    board->current = false;
    board->recipe = board->played_channels = 0;
    for (uint32_t i = 0; i < RC_HISTORY; i++) {
        board->history[i].reading.number = 0;
    }
    rc_job *job = &board->gauge.job;
    job->known = 0;
    if (board->image && rc_job_check(job, board->image) != RC_OK) {
        job->ra_min = job->ra_max = RC_NO_RA;
    }
}

void rc_supervisor_push(rc_board *board, const int16_t *frames, uint32_t count) {
    for (uint32_t taken = 0; taken < count && is_measuring(board);) {
        rc_event event;
        taken += rc_gauge_push(&board->gauge, frames + taken * board->shell.channels, count - taken, &event);
        follow(board, event);
    }
    board->last_good_frame = count > 0 ? board->frames : board->last_good_frame;
    if ((board->faults || board->settling_us) && (board->good_frames += count) >= board->shell.rate / 2) {
        board->faults = board->settling_us = 0;
    }
}

void rc_supervisor_fault(rc_board *board, uint32_t flags, uint32_t lost_frames) {
    if (board->task != RC_TASK_MEASURE) {
        return;
    }
    if (board->settling_us > 0 && !board->gauge.started) {
        rc_supervisor_restart(board);
        return;
    }
    /* Whatever the reason, a converter that has given nothing for this long is stuck: end the pass now. */
    uint64_t unheard = board->frames - lost_frames - board->last_good_frame;
    board->faults |= flags;
    flags |= unheard >= board->shell.rate / 2 ? RC_FLAG_CONVERTER_FAULT : 0;
    board->good_frames = 0;
    board->current = false;
    if (board->image) {
        bool was_cutting = board->gauge.started;
        follow(board, rc_gauge_fault(&board->gauge, flags, lost_frames));
        board->cut_short |= was_cutting && !board->gauge.started;
        board->cut_short &= unheard + lost_frames < LONGEST_BREAK_S * board->shell.rate;
    }
}
