/* Samples over the console: the sensor's going out (capture), and a recording's coming in (play). */
#ifndef RC_TRANSFER_H
#define RC_TRANSFER_H

#include "rc_board_state.h"
#include "rc_text.h"

rc_error rc_transfer_do(rc_board *board, rc_command command, rc_text arguments, rc_text *refused);

/* While capturing. These come before the board counts the frames. */
void rc_transfer_capture(rc_board *board, const int16_t *frames, uint32_t count);
void rc_transfer_gap(rc_board *board, uint32_t flags, uint32_t lost_frames);

/* Ends whatever the host has left running, once it has been silent for too long. */
void rc_transfer_watch(rc_board *board);

#endif
