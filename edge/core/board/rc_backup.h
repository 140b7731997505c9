/* Keeps the gauge's checks in storage, so that a correction and a disagreement outlast a power cut.
 * Unlike a save, this does not rest the gauge: each step waits for air, and a save or upload may cut in. */
#ifndef RC_BACKUP_H
#define RC_BACKUP_H

#include "rc_board_state.h"

/* Gives the gauge the stored checks, if they are of its model. */
void rc_backup_restore(rc_board *board);

/* The checks have changed. To spare the flash, a change that is not urgent waits until RC_CHECKS_INTERVAL_S
 * after the last write. If it is lost, the interval after the boot is wide enough to allow for it. */
void rc_backup_request(rc_board *board, bool urgent);

/* Starts a write if one is due. */
void rc_backup_tick(rc_board *board);

/* Storage has done what was asked. */
void rc_backup_continue(rc_board *board);

/* Gives up the write under way, if there is one. It is tried again later. */
void rc_backup_abandon(rc_board *board);

#endif
