/* Writing the board's lines: "#SEQUENCE kind key=value ...*CRC". */
#ifndef RC_LINE_WRITER_H
#define RC_LINE_WRITER_H

#include "rc_board_state.h"
#include "rc_text.h"

void rc_line_writer_begin(rc_line_writer *out, const char *kind);
void rc_line_writer_end(rc_line_writer *out);

/* Parts of a field. */
void rc_line_writer_char(rc_line_writer *out, char c);
void rc_line_writer_key(rc_line_writer *out, rc_text key);
void rc_line_writer_digits(rc_line_writer *out, uint64_t value);
void rc_line_writer_decimal(rc_line_writer *out, int32_t value, int32_t decimals);

/* Whole fields. `words` is a list as for rc_text_nth; rc_line_writer_words gives those whose bits are set. */
void rc_line_writer_count(rc_line_writer *out, const char *key, uint64_t value);
void rc_line_writer_number(rc_line_writer *out, const char *key, int32_t value, int32_t decimals);
void rc_line_writer_id(rc_line_writer *out, const char *key, uint32_t id);
void rc_line_writer_text(rc_line_writer *out, const char *key, const char *text);
void rc_line_writer_words(rc_line_writer *out, const char *key, const char *words, uint32_t bits);
void rc_line_writer_base64(rc_line_writer *out, const char *key, const uint8_t *bytes, uint32_t count);

/* A field out of a command, whose %XX escapes stand. */
void rc_line_writer_pair(rc_line_writer *out, rc_text name, rc_text value);

uint32_t rc_line_writer_take(rc_line_writer *out, uint8_t *bytes, uint32_t room);

#endif
