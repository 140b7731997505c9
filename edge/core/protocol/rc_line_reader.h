/* Gathers bytes into a line, as a terminal or a CNC sends them. */
#ifndef RC_LINE_READER_H
#define RC_LINE_READER_H

#include "rc_board_state.h"
#include "rc_text.h"

/* Adds a byte to the line, and says whether that ends it. Backspace and delete correct a line only if it may
 * be `typed`; otherwise they are noise, like any other control character. */
bool rc_line_reader_add(rc_line *line, uint8_t byte, bool typed);

void rc_line_reader_clear(rc_line *line);
rc_text rc_line_reader_text(const rc_line *line);

/* Why the line cannot be trusted, or RC_ERROR_NONE. */
rc_error rc_line_reader_damage(const rc_line *line);

#endif
