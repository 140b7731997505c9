#include "rc_line_reader.h"

#define BACKSPACE 0x08
#define DC1 0x11
#define DC4 0x14
#define DELETE 0x7f

static void mark_damaged(rc_line *line) {
    line->damaged = true;
    line->damaged_at = line->length;
}

bool rc_line_reader_add(rc_line *line, uint8_t byte, bool typed) {
    if (byte == '\n' || byte == '\r') {
        return true;
    }
    bool printable = (byte >= ' ' && byte != DELETE) || byte == '\t';
    bool padding = byte == 0 || (byte >= DC1 && byte <= DC4); /* a CNC sends these around its lines */
    if (printable && line->length < RC_LINE_BYTES) {
        line->text[line->length++] = byte == '\t' ? ' ' : (char)byte;
    } else if (typed && (byte == BACKSPACE || byte == DELETE)) {
        line->length -= line->length > 0;
    } else if (!padding) {
        mark_damaged(line);
    }
    return false;
}

void rc_line_reader_clear(rc_line *line) {
    line->length = 0;
    line->damaged = false;
}

rc_text rc_line_reader_text(const rc_line *line) {
    return (rc_text){line->text, line->text + line->length};
}

rc_error rc_line_reader_damage(const rc_line *line) {
    return !line->damaged                  ? RC_ERROR_NONE
           : line->length == RC_LINE_BYTES ? RC_ERROR_TOO_LONG
                                           : RC_ERROR_DAMAGED;
}
