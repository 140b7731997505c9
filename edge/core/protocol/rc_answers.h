/* The one answer that each command gets. `tag` is that of the command, or 0. */
#ifndef RC_ANSWERS_H
#define RC_ANSWERS_H

#include "rc_board_state.h"
#include "rc_text.h"

/* The `ok` of a command that has been done. */
void rc_answers_done(rc_board *board, uint32_t tag, rc_command command);

/* `refused` names the argument at fault, or is empty. */
void rc_answers_error(rc_board *board, uint32_t tag, rc_error error, rc_text refused);

/* Answers a question, unless it returns an error. */
rc_error rc_answers_question(rc_board *board, uint32_t tag, rc_command question, rc_text arguments);

#endif
