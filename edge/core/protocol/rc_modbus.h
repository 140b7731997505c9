/* A Modbus RTU server. USB adapters break frames up and run them together, so a frame is known by its length
 * and CRC, not by the silence before it. */
#ifndef RC_MODBUS_H
#define RC_MODBUS_H

#include "rc_board_state.h"

void rc_modbus_receive(rc_board *board, const uint8_t *bytes, uint32_t count);

/* Once the line has been silent for 3.5 characters, serves the request that it last carried. */
void rc_modbus_tick(rc_board *board);

uint32_t rc_modbus_transmit(rc_board *board, uint8_t *bytes, uint32_t room);

#endif
