/* What the board says unasked: its readings, checks and status. */
#ifndef RC_REPORT_H
#define RC_REPORT_H

#include "rc_board_state.h"

/* Sends a line for each reading and check that is new, and then a status line if the state has changed or a
 * heartbeat is due. Call it after anything that may change the board. */
void rc_report_changes(rc_board *board);

void rc_report_reading(rc_board *board, const char *kind, const rc_record *record);

/* Groups of fields, which answers share with those lines. */
void rc_report_put_reading(rc_board *board, const rc_record *record);
void rc_report_put_check(rc_board *board, const rc_record *record);
void rc_report_put_status(rc_board *board);
void rc_report_put_job(rc_board *board);

/* The ids of the model, the calibration (unless it is 0) and the boot. */
void rc_report_put_ids(rc_board *board, uint32_t calibration_id);

/* Nothing for RC_NO_RA. */
void rc_report_put_ra(rc_board *board, const char *key, int32_t ra);

#endif
