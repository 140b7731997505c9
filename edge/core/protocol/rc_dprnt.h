/* Lines that a CNC's part program prints with DPRNT: "RC VERB ARGUMENT...". */
#ifndef RC_DPRNT_H
#define RC_DPRNT_H

#include "rc_board_state.h"

/* Does the line if it is a CNC's, and says whether it was. It may change the line's text. */
bool rc_dprnt_take_line(rc_board *board, rc_line *line);

/* Bytes from the second port. */
void rc_dprnt_receive(rc_board *board, const uint8_t *bytes, uint32_t count);

#endif
