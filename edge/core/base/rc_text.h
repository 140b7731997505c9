/* Reading words, numbers and escaped text out of a line, without changing it. */
#ifndef RC_TEXT_H
#define RC_TEXT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *at, *end;
} rc_text;

static inline uint32_t rc_text_size(rc_text text) {
    return (uint32_t)(text.end - text.at);
}

static inline char rc_text_lower(char c) {
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

rc_text rc_text_of(const char *string);
rc_text rc_text_trim(rc_text text);

/* Takes `c` off the front, if it is there. */
bool rc_text_skip(rc_text *text, char c);

/* Takes off what comes before the separator, or everything, and drops the separator. */
rc_text rc_text_until(rc_text *text, char separator);

/* Takes off the next word, which is empty if there is none, and the spaces around it. */
rc_text rc_text_word(rc_text *text);

/* Takes off NAME=VALUE. A name may hold spaces, and a value may be padded as by a CNC: "DEPTH UM=-  12.5". */
bool rc_text_pair(rc_text *text, rc_text *name, rc_text *value);

/* Whether the two have the same letters and digits, whatever their case and the punctuation between them. */
bool rc_text_resembles(rc_text text, rc_text other);

/* Takes those of `prefix` off the front of the text, if they are there. */
bool rc_text_skip_resembling(rc_text *text, rc_text prefix);

bool rc_text_equals(rc_text text, const char *string);
bool rc_text_equals_any_case(rc_text text, rc_text other);

/* `words` are separated by spaces: a table of pointers would need relocating. Gives -1 for no match. */
int32_t rc_text_find(rc_text word, const char *words);
rc_text rc_text_nth(const char *words, uint32_t index);

/* Takes off a decimal number, and gives it * 10^decimals, rounded. Fails if that does not fit. */
bool rc_text_number(rc_text *text, int32_t decimals, int32_t *value);

/* All of the text is a whole number from `min` to `max`; or is eight hexadecimal digits. */
bool rc_text_count(rc_text text, uint32_t min, uint32_t max, uint32_t *count);
bool rc_text_hex(rc_text text, uint32_t *value);

/* Writes at least `min_digits` digits backwards from `end`, and returns where they start. */
char *rc_text_spell(char *end, uint64_t value, int32_t min_digits);

/* Copies the text and a NUL, and returns where the NUL is. The caller has made sure of the room. */
char *rc_text_copy(char *to, rc_text text);

/* Whether it has the form of UTF-8, and no control character. */
bool rc_text_is_printable(const char *string);

/* Undoes %XX. Fails if the result is not printable, or if the string and its NUL need more than `room`. */
bool rc_text_unescape(rc_text text, char *string, uint32_t room);

/* Returns how many bytes there were, or 0 if the text is not base64 or they need more than `room`. */
uint32_t rc_text_base64(rc_text text, uint8_t *bytes, uint32_t room);

#endif
