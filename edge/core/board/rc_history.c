#include "rc_history.h"

#include "rc_backup.h"
#include "rc_config.h"

/* A value in microinches is 39 times too large, and is refused. One with a slipped decimal point could be
 * true, so it is taken, and disagrees. */
#define MAX_CHECK_RATIO 20

void rc_history_describe(const rc_board *board, rc_record *record) {
    record->reading = board->gauge.reading;
    record->reading.pass.start_frame += board->gauge_origin;
    record->reading.pass.end_frame += board->gauge_origin;
    record->us = board->now_us;
    record->calibration_id = rc_config_calibration_id(&board->config.calibration);
    record->recipe = board->pass_recipe;
    record->check.index = 0;
}

void rc_history_add(rc_board *board) {
    rc_history_describe(board, &board->history[board->gauge.reading.number % RC_HELD_READINGS]);
}

void rc_history_clear(rc_board *board) {
    for (uint32_t i = 0; i < RC_HELD_READINGS; i++) {
        board->history[i].reading.number = board->history[i].check.index = 0;
    }
}

const rc_record *rc_history_find(const rc_board *board, uint32_t number) {
    const rc_record *record = &board->history[number % RC_HELD_READINGS];
    return number > 0 && record->reading.number == number ? record : NULL;
}

const rc_record *rc_history_next_checked(const rc_board *board, uint32_t min) {
    const rc_record *found = NULL;
    for (const rc_record *record = board->history; record < board->history + RC_HELD_READINGS; record++) {
        uint32_t index = record->check.index;
        if (index > 0 && index >= min && (!found || index < found->check.index)) {
            found = record;
        }
    }
    return found;
}

static bool is_plausible(int32_t ra, int32_t estimate) {
    return ra <= (int64_t)estimate * MAX_CHECK_RATIO && (int64_t)ra * MAX_CHECK_RATIO >= estimate;
}

rc_error rc_history_check(rc_board *board, uint32_t number, int32_t ra) {
    if (!rc_history_find(board, number)) {
        return RC_ERROR_FORGOTTEN;
    }
    rc_record *record = &board->history[number % RC_HELD_READINGS];
    bool has_check = record->check.index > 0 && record->check.ra != RC_NO_RA;
    if (record->reading.estimate.ra == RC_NO_RA) {
        return RC_ERROR_NO_ESTIMATE;
    }
    if (ra == RC_NO_RA && !has_check) {
        return RC_ERROR_NO_CHECK;
    }
    if (ra != RC_NO_RA && !is_plausible(ra, record->reading.estimate.ra)) {
        return RC_ERROR_CHECK_IMPLAUSIBLE;
    }
    bool disagreed = rc_checks_disagree(&board->gauge.checks);
    /* A check that the gauge has let go of can still be taken back, for the sake of the log. */
    rc_check_outcome outcome = rc_gauge_measured(&board->gauge, &record->reading, ra);
    if (outcome == RC_CHECK_TOO_OLD) {
        return RC_ERROR_CHECK_TOO_OLD;
    }
    record->check = (rc_check_record){.us = board->now_us,
                                      .index = ++board->checks,
                                      .ra = ra,
                                      .correction = rc_gauge_correction(&board->gauge),
                                      .agrees = outcome != RC_CHECK_DISAGREES};
    /* A power cut must not lift a disagreement, or bring back a value that was corrected. */
    rc_backup_request(board, has_check || disagreed != rc_checks_disagree(&board->gauge.checks));
    board->status_due = true;
    return RC_ERROR_NONE;
}
