/* The commands that change how the board measures. */
#ifndef RC_COMMANDS_H
#define RC_COMMANDS_H

#include "rc_board_state.h"
#include "rc_text.h"

/* On an error, nothing has changed, and `culprit` may name the argument at fault. */
rc_error rc_commands_do(rc_board *board, rc_command command, rc_text arguments, rc_text *culprit);

/* Changes the job of the sensor's gauge or the player's. `recipe` follows the recipe chosen. */
rc_error rc_commands_set(const rc_board *board, rc_gauge *gauge, uint32_t *recipe, rc_text pairs,
                         rc_text *culprit);

#endif
