/* Writing the Modbus holding registers. */
#ifndef RC_REGISTER_WRITES_H
#define RC_REGISTER_WRITES_H

#include "rc_registers.h"

/* Takes all of the values together, or none of them. */
rc_modbus_exception rc_register_writes_do(rc_board *board, rc_register_range range, const uint8_t *bytes);

#endif
