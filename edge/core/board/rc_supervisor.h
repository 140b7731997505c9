/* The gauge at its place of work: the job, the signals from the machine, and what becomes of each event.
 * The line protocol, Modbus and the pins all act through these. */
#ifndef RC_SUPERVISOR_H
#define RC_SUPERVISOR_H

#include "rc_board_state.h"

rc_state rc_supervisor_state(const rc_board *board);

/* Gives RC_ERROR_NONE if the gauge may be restarted now, or else why not. */
rc_error rc_supervisor_check_idle(const rc_board *board);

/* A final reading of this model that is still held, or NULL. */
const rc_record *rc_supervisor_record(const rc_board *board, uint32_t number);

/* The last final reading if it still describes the part, or NULL. */
const rc_reading *rc_supervisor_current(const rc_board *board);

/* Measures from a new zero with the settings' calibration. The job and the counts carry on. */
void rc_supervisor_restart(rc_board *board);

/* Takes the newest model in storage. Parameters are unset, and so are limits that do not suit it. */
void rc_supervisor_load_model(rc_board *board);
rc_error rc_supervisor_check_image(const rc_board *board, const rc_image *image, uint32_t size);

void rc_supervisor_push(rc_board *board, const int16_t *frames, uint32_t count);
void rc_supervisor_fault(rc_board *board, uint32_t flags, uint32_t lost_frames);
void rc_supervisor_control(rc_board *board, rc_control control);
void rc_supervisor_gate(rc_board *board, rc_control gate);
void rc_supervisor_dressed(rc_board *board, uint32_t passes_ago);

/* Follows the inhibit command and pin: either one inhibits. */
void rc_supervisor_follow_inhibit(rc_board *board);

#endif
