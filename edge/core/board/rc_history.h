/* The last final readings, and the profilometer checks of them. */
#ifndef RC_HISTORY_H
#define RC_HISTORY_H

#include "rc_board_state.h"

/* Makes a record of the gauge's reading, as of now. */
void rc_history_describe(const rc_board *board, rc_record *record);

/* Keeps the gauge's final reading, in place of the oldest. */
void rc_history_add(rc_board *board);
void rc_history_clear(rc_board *board);

/* The record of that pass if it is still held, or NULL. */
const rc_record *rc_history_find(const rc_board *board, uint32_t number);

/* The record whose check has the lowest index from `min` up, or NULL. */
const rc_record *rc_history_next_checked(const rc_board *board, uint32_t min);

/* A profilometer measured `ra` on that pass. It replaces any earlier value, and RC_NO_RA takes that back. */
rc_error rc_history_check(rc_board *board, uint32_t number, int32_t ra);

#endif
