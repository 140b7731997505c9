/* Lines coming in: the host's, "$TAG,VERB,ARGUMENT*CRC"; a person's, "verb argument"; and a CNC's DPRNT,
 * "RC VERB ARGUMENT". */
#ifndef RC_CONSOLE_H
#define RC_CONSOLE_H

#include "rc_board_state.h"

void rc_console_receive(rc_board *board, const uint8_t *bytes, uint32_t count);

/* Answers the command that was waiting for storage. */
void rc_console_answer_pending(rc_board *board, rc_error error);

#endif
