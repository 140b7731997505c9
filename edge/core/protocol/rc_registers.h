/* The Modbus registers, as big-endian bytes. */
#ifndef RC_REGISTERS_H
#define RC_REGISTERS_H

#include "rc_board_state.h"

typedef enum {
    RC_MODBUS_DONE,
    RC_MODBUS_ILLEGAL_FUNCTION,
    RC_MODBUS_ILLEGAL_ADDRESS,
    RC_MODBUS_ILLEGAL_VALUE
} rc_modbus_exception;

static inline uint32_t rc_registers_word(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

rc_modbus_exception rc_registers_read(const rc_board *board, bool holding, uint32_t first, uint32_t count,
                                      uint8_t *bytes);

/* Takes all of the values together, or none of them. */
rc_modbus_exception rc_registers_write(rc_board *board, uint32_t first, uint32_t count, const uint8_t *bytes);

#endif
