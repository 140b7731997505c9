/* Everything that a board does around the gauge. A shell (bare metal, MicroPython, the simulator) owns the
 * hardware and an rc_board, and calls these from one thread, never from an interrupt. Nothing calls back. */
#ifndef RC_BOARD_H
#define RC_BOARD_H

#include "rc_board_state.h"

/* `shell` is copied. Loads the newest whole configuration, model and checks from its storage. No parameter is
 * set, unless a recipe is configured to hold after a boot. */
void rc_board_init(rc_board *board, const rc_shell *shell);

/* The board withholds Ra if frames do not come at the shell's rate by the clock of rc_board_tick. A shell
 * whose frames and clock are not paced alike, such as a simulator, turns that off. */
void rc_board_check_rate(rc_board *board, bool check);

/* Takes all of `count` interleaved frames. */
void rc_board_push(rc_board *board, const int16_t *frames, uint32_t count);

/* The stream is broken here: RC_FLAG_OVERRUN, _FRAME_CRC or _CONVERTER_FAULT. Call it as often as the fault
 * lasts; it gives one reading, and is over after half a second of good frames. */
void rc_board_fault(rc_board *board, uint32_t flags, uint32_t lost_frames);

/* Call it every few milliseconds, with a clock that may wrap and the RC_PIN_ inputs that are active. */
void rc_board_tick(rc_board *board, uint32_t microseconds, uint32_t pins);

/* The RC_PIN_ outputs that should be active. */
uint32_t rc_board_pins(const rc_board *board);

/* Takes all of the bytes that came in on a port. */
void rc_board_receive(rc_board *board, rc_port port, const uint8_t *bytes, uint32_t count);

/* Hands over up to `room` bytes to go out on a port, and returns how many. */
uint32_t rc_board_transmit(rc_board *board, rc_port port, uint8_t *bytes, uint32_t room);

/* When these change, let the UART send what it was given, then follow. Eight data bits. */
uint32_t rc_board_baud(const rc_board *board, rc_port port);
rc_parity rc_board_parity(const rc_board *board, rc_port port);
uint32_t rc_board_stop_bits(const rc_board *board, rc_port port);

/* What storage must do next, or NULL. Ask on every turn of the loop; do it, call rc_board_stored, and ask
 * again. The stream may stall meanwhile: the board expects that, and takes a new zero if it loses frames. */
const rc_storage_request *rc_board_storage(const rc_board *board);
void rc_board_stored(rc_board *board);

/* For a shell that replays recordings: concludes the stream, and measures a new one from frame 0. */
void rc_board_new_stream(rc_board *board, const rc_calibration *calibration);

/* Sends a line of the shell's own on the console, with a sequence number and a CRC. */
void rc_board_say(rc_board *board, const char *text);

#endif
