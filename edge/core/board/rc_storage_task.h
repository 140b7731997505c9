/* Saving the configuration and taking in a model. Measuring stops meanwhile, and the command that starts each
 * step is answered when storage has done it. */
#ifndef RC_STORAGE_TASK_H
#define RC_STORAGE_TASK_H

#include "rc_board_state.h"
#include "rc_text.h"

rc_error rc_storage_task_save(rc_board *board);
rc_error rc_storage_task_upload(rc_board *board, rc_text arguments);
rc_error rc_storage_task_page(rc_board *board, rc_text arguments);

/* Gives up an upload that is waiting for its next page. */
void rc_storage_task_abandon(rc_board *board);

/* Whether storage is still busy with the last of those commands. */
bool rc_storage_task_is_pending(const rc_board *board);

/* Storage has done what was asked. Unless more is then pending, this gives the command's outcome. */
rc_error rc_storage_task_continue(rc_board *board);

#endif
