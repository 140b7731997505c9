/* Reads a change to the job out of a Modbus write. */
#ifndef RC_REGISTER_JOB_H
#define RC_REGISTER_JOB_H

#include "rc_job_parser.h"
#include "rc_registers.h"

typedef struct {
    rc_register_range range;
    const uint8_t *bytes;
    rc_word_order word_order;
} rc_register_write;

/* What is written to a register, and to a pair of them. A register that is not written gives 0. */
uint32_t rc_register_write_word(const rc_register_write *write, uint32_t address);
uint32_t rc_register_write_long(const rc_register_write *write, uint32_t address);

/* Reads a part id or a lot, which ends where the write does. False if it is not printable. */
bool rc_register_job_text(const rc_register_write *write, uint32_t address, char *text);

/* Put the limits and parameters that are written into the draft. False if a value is refused. */
bool rc_register_job_floats(const rc_board *board, const rc_register_write *write, rc_job_draft *draft);
bool rc_register_job_scaled(const rc_board *board, const rc_register_write *write, rc_job_draft *draft);

#endif
