/* Reading the Modbus registers, and what reading and writing them share. Registers are big-endian bytes. */
#ifndef RC_REGISTERS_H
#define RC_REGISTERS_H

#include "rc_board_state.h"

#define RC_TEXT_WORDS (RC_MAX_PART_BYTES / 2u)
#define RC_SCALED_UNSET 0x8000u
#define RC_RA_PER_NANOMETRE 100 /* by RC_RA_DECIMALS */

enum { RC_GATE_AUTOMATIC, RC_GATE_OPEN, RC_GATE_CLOSED }; /* the values of the gate register */

typedef enum {
    RC_MODBUS_DONE,
    RC_MODBUS_ILLEGAL_FUNCTION,
    RC_MODBUS_ILLEGAL_ADDRESS,
    RC_MODBUS_ILLEGAL_VALUE
} rc_modbus_exception;

/* The registers that a request is about. */
typedef struct {
    uint32_t first, count;
} rc_register_range;

static inline bool rc_registers_covers(rc_register_range range, uint32_t address) {
    return address - range.first < range.count;
}

/* Whether the whole range lies from `start` to just before `end`. */
static inline bool rc_registers_within(rc_register_range range, uint32_t start, uint32_t end) {
    return range.first >= start && range.first + range.count <= end;
}

static inline uint32_t rc_registers_word(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

/* A scaled parameter is unsigned, so that it reaches 65535, unless the model knows negative values of it. */
static inline bool rc_registers_is_signed(const rc_input *input) {
    return input->levels == 0 && input->low < 0;
}

rc_modbus_exception rc_registers_read(const rc_board *board, bool holding, rc_register_range range,
                                      uint8_t *bytes);

/* What one register of the scaled table holds. */
uint32_t rc_registers_read_scaled(const rc_board *board, uint32_t address);

#endif
