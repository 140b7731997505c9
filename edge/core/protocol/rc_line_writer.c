#include "rc_line_writer.h"

#include "rc_crc.h"

#define MASK (RC_LINE_WRITER_BYTES - 1u)

static bool has_room(rc_line_writer *out, uint32_t count) {
    out->overflowed |= out->end - out->taken + count > RC_LINE_WRITER_BYTES;
    return !out->overflowed;
}

/* How many of `count` bytes from `start` come before the ring wraps. */
static uint32_t contiguous(uint32_t start, uint32_t count) {
    uint32_t to_edge = RC_LINE_WRITER_BYTES - (start & MASK);
    return count < to_edge ? count : to_edge;
}

void rc_line_writer_char(rc_line_writer *out, char c) {
    if (has_room(out, 1)) {
        out->bytes[out->end++ & MASK] = (uint8_t)c;
    }
}

static void put(rc_line_writer *out, rc_text text) {
    while (text.at < text.end) {
        rc_line_writer_char(out, *text.at++);
    }
}

static void put_hex(rc_line_writer *out, uint32_t value, uint32_t digits) {
    while (digits-- > 0) {
        rc_line_writer_char(out, "0123456789abcdef"[value >> 4 * digits & 15u]);
    }
}

void rc_line_writer_begin(rc_line_writer *out, const char *kind) {
    out->overflowed = false;
    rc_line_writer_char(out, '#');
    rc_line_writer_digits(out, out->sequence++);
    rc_line_writer_char(out, ' ');
    put(out, rc_text_of(kind));
}

void rc_line_writer_end(rc_line_writer *out) {
    uint32_t length = out->end - out->whole, first = contiguous(out->whole, length);
    uint32_t crc = rc_crc32(rc_crc32(0, &out->bytes[out->whole & MASK], first), out->bytes, length - first);
    rc_line_writer_char(out, '*');
    put_hex(out, crc, 8);
    put(out, rc_text_of("\r\n"));
    out->end = out->whole = out->overflowed ? out->whole : out->end;
}

void rc_line_writer_key(rc_line_writer *out, rc_text key) {
    rc_line_writer_char(out, ' ');
    put(out, key);
    rc_line_writer_char(out, '=');
}

static void put_escaped(rc_line_writer *out, rc_text text, bool keep_escapes) {
    for (; text.at < text.end; text.at++) {
        char c = rc_text_lower(*text.at);
        if ((c >= 'a' && c <= 'z') || (c >= '-' && c <= '9') || c == '_' || (keep_escapes && c == '%')) {
            rc_line_writer_char(out, *text.at);
        } else {
            rc_line_writer_char(out, '%');
            put_hex(out, (uint8_t)*text.at, 2);
        }
    }
}

void rc_line_writer_digits(rc_line_writer *out, uint64_t value) {
    char digits[20];
    put(out, (rc_text){rc_text_spell(digits + sizeof digits, value, 1), digits + sizeof digits});
}

void rc_line_writer_decimal(rc_line_writer *out, int32_t value, int32_t decimals) {
    char digits[RC_MAX_DECIMALS + 1], *end = digits + sizeof digits;
    int32_t places = decimals > 0 ? decimals : 0;
    const char *start = rc_text_spell(end, value < 0 ? 0u - (uint32_t)value : (uint32_t)value, places + 1);
    const char *point = end - places;
    if (value < 0) {
        rc_line_writer_char(out, '-');
    }
    put(out, (rc_text){start, point});
    for (; decimals < 0 && value != 0; decimals++) {
        rc_line_writer_char(out, '0');
    }
    while (end > point && end[-1] == '0') {
        end--;
    }
    if (end > point) {
        rc_line_writer_char(out, '.');
        put(out, (rc_text){point, end});
    }
}

void rc_line_writer_count(rc_line_writer *out, const char *key, uint64_t value) {
    rc_line_writer_key(out, rc_text_of(key));
    rc_line_writer_digits(out, value);
}

void rc_line_writer_number(rc_line_writer *out, const char *key, int32_t value, int32_t decimals) {
    rc_line_writer_key(out, rc_text_of(key));
    rc_line_writer_decimal(out, value, decimals);
}

void rc_line_writer_id(rc_line_writer *out, const char *key, uint32_t id) {
    rc_line_writer_key(out, rc_text_of(key));
    put_hex(out, id, 8);
}

void rc_line_writer_text(rc_line_writer *out, const char *key, const char *text) {
    if (*text != '\0') {
        rc_line_writer_key(out, rc_text_of(key));
        put_escaped(out, rc_text_of(text), false);
    }
}

void rc_line_writer_pair(rc_line_writer *out, rc_text name, rc_text value) {
    rc_line_writer_char(out, ' ');
    put_escaped(out, name, true);
    rc_line_writer_char(out, '=');
    put_escaped(out, value, true);
}

void rc_line_writer_words(rc_line_writer *out, const char *key, const char *words, uint32_t bits) {
    if (bits != 0) {
        rc_line_writer_key(out, rc_text_of(key));
    }
    for (uint32_t index = 0; bits != 0; index++, bits >>= 1) {
        if (bits & 1u) {
            put(out, rc_text_nth(words, index));
            put(out, rc_text_of(bits > 1 ? "," : ""));
        }
    }
}

/* Three bytes to four characters, `groups` times. */
static void encode(const uint8_t *bytes, uint8_t *characters, uint32_t groups) {
    static const uint8_t alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (const uint8_t *end = bytes + 3 * groups; bytes < end; bytes += 3, characters += 4) {
        uint32_t bits = (uint32_t)(bytes[0] << 16 | bytes[1] << 8 | bytes[2]);
        characters[0] = alphabet[bits >> 18];
        characters[1] = alphabet[bits >> 12 & 63u];
        characters[2] = alphabet[bits >> 6 & 63u];
        characters[3] = alphabet[bits & 63u];
    }
}

void rc_line_writer_base64(rc_line_writer *out, const char *key, const uint8_t *bytes, uint32_t count) {
    rc_line_writer_key(out, rc_text_of(key));
    while (count > 0 && has_room(out, (count + 2) / 3 * 4)) {
        uint32_t groups = contiguous(out->end, count / 3 * 4) / 4, taken = 3 * groups;
        if (groups > 0) {
            encode(bytes, &out->bytes[out->end & MASK], groups);
            out->end += 4 * groups;
        } else { /* the group that straddles the ring's edge, or a short last one */
            uint8_t group[3] = {bytes[0], count > 1 ? bytes[1] : 0, count > 2 ? bytes[2] : 0}, characters[4];
            encode(group, characters, 1);
            taken = count < 3 ? count : 3;
            for (uint32_t i = 0; i < 4; i++) {
                rc_line_writer_char(out, i <= taken ? (char)characters[i] : '=');
            }
        }
        bytes += taken;
        count -= taken;
    }
}

uint32_t rc_line_writer_take(rc_line_writer *out, uint8_t *bytes, uint32_t room) {
    uint32_t waiting = out->whole - out->taken, count = waiting < room ? waiting : room;
    for (uint32_t left = count; left > 0;) {
        const uint8_t *from = &out->bytes[out->taken & MASK];
        uint32_t run = contiguous(out->taken, left);
        for (uint32_t i = 0; i < run; i++) {
            *bytes++ = from[i];
        }
        out->taken += run;
        left -= run;
    }
    return count;
}
