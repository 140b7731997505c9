/* What `save` stores: the calibration, limits, recipes and the second port's set-up. */
#ifndef RC_CONFIG_H
#define RC_CONFIG_H

#include "rc_board_state.h"
#include "rc_text.h"

/* `settings` must be zeroed. Gives it the defaults, or as much of the newest stored settings as is sound and
 * suits this shell. */
void rc_config_load(rc_stored_config *settings, const rc_store *store, const rc_shell *shell);

/* From "AXIS=CHANNEL:NEWTONS_PER_COUNT ...". */
bool rc_config_parse_calibration(rc_text text, uint32_t channels, rc_calibration *calibration);

/* 0 for no calibration. */
uint32_t rc_config_calibration_id(const rc_calibration *calibration);

/* From "PROTOCOL BAUD PARITY [UNIT]". */
bool rc_config_parse_aux(rc_stored_config *settings, rc_text text);

/* The number of the first recipe from `least` up, with its pairs; or 0. */
uint32_t rc_config_find_recipe(const rc_stored_config *settings, uint32_t least, rc_text *pairs);

/* `text` is the number and then the pairs; with no pairs, the recipe is deleted. Fails if there is no room.
 */
bool rc_config_put_recipe(rc_stored_config *settings, uint32_t number, rc_text text);

#endif
