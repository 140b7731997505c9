/* The commands that change how the board measures. */
#ifndef RC_COMMANDS_H
#define RC_COMMANDS_H

#include "rc_board_state.h"
#include "rc_text.h"

/* On an error, nothing has changed, and `refused` may name the argument at fault. */
rc_error rc_commands_do(rc_board *board, rc_command command, rc_text arguments, rc_text *refused);

#endif
