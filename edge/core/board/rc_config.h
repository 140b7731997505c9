/* What `save` stores: the calibration, default limits, recipes and the second port's set-up. */
#ifndef RC_CONFIG_H
#define RC_CONFIG_H

#include "rc_board_state.h"
#include "rc_text.h"

/* Fills a zeroed `config` with as much of the newest stored one as is sound and suits this shell, or else
 * with the defaults. */
void rc_config_load(rc_stored_config *config, const rc_store *store, const rc_shell *shell);

/* From "AXIS=CHANNEL:NEWTONS_PER_COUNT ...". */
bool rc_config_parse_calibration(rc_text text, uint32_t channels, rc_calibration *calibration);

/* 0 for no calibration. */
uint32_t rc_config_calibration_id(const rc_calibration *calibration);

/* From "PROTOCOL BAUD PARITY [UNIT [WORD_ORDER]]". */
bool rc_config_parse_aux(rc_stored_config *config, rc_text text);

#endif
