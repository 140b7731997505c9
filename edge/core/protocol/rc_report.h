/* What the board says on its console. */
#ifndef RC_REPORT_H
#define RC_REPORT_H

#include "rc_board_state.h"
#include "rc_text.h"

void rc_report_reading(rc_board *board, const char *kind, const rc_record *record);

/* A status line if the state has changed, or a heartbeat is due; or in any case. */
void rc_report_changes(rc_board *board);
void rc_report_status(rc_board *board);

/* The answer to an action. `tag` is that of the command, or 0. */
void rc_report_done(rc_board *board, uint32_t tag, rc_command command);
void rc_report_error(rc_board *board, uint32_t tag, rc_error error, rc_text culprit);

/* Answers a question, unless it returns an error. */
rc_error rc_report_answer(rc_board *board, uint32_t tag, rc_command question, rc_text arguments);

#endif
