#include "rc_console.h"

#include "rc_commands.h"
#include "rc_crc.h"
#include "rc_report.h"
#include "rc_transfer.h"

#define CRC_FIELD 9u /* "*" and eight digits */
#define BACKSPACE 0x08
#define DELETE 0x7f

/* Adds a byte to the line, and says whether that ends it. */
static bool gather(rc_line *line, uint8_t byte) {
    if (byte == '\n' || byte == '\r') {
        return true;
    }
    if ((byte >= ' ' && byte != DELETE) || byte == '\t') {
        line->text[line->length] = byte == '\t' ? ' ' : (char)byte;
        line->damaged |= line->length == RC_LINE_BYTES;
        line->length += line->length < RC_LINE_BYTES;
    } else if (byte == BACKSPACE || byte == DELETE) {
        line->length -= line->length > 0;
    } else if (byte != 0 && (byte < 0x11 || byte > 0x14)) { /* a CNC pads with NUL, and sends DC1 to DC4 */
        line->damaged = true;
    }
    return false;
}

static rc_error damage(const rc_line *line) {
    return !line->damaged                  ? RC_ERROR_NONE
           : line->length == RC_LINE_BYTES ? RC_ERROR_TOO_LONG
                                           : RC_ERROR_DAMAGED;
}

static rc_text text_of(const rc_line *line) {
    return (rc_text){line->text, line->text + line->length};
}

/* `crc` is 0 for a line that had none. */
static rc_error obey(rc_board *board, uint32_t tag, uint32_t crc, int32_t verb, rc_text arguments) {
    rc_console *console = &board->console;
    rc_command command = (rc_command)verb;
    rc_text culprit = {arguments.at, arguments.at};
    rc_error error = RC_ERROR_NONE;
    if (verb < 0) {
        error = RC_ERROR_UNKNOWN_COMMAND;
    } else if (command < RC_FIRST_ACTION) {
        error = rc_report_answer(board, tag, command, arguments);
    } else if (crc != 0 && crc == console->done_crc) { /* the host has missed the answer */
        rc_report_done(board, tag, command);
    } else if (crc == 0 || crc != console->owed_crc) {
        bool was_storing = board->store.request.action != RC_STORAGE_IDLE;
        error = command < RC_FIRST_TRANSFER ? rc_commands_do(board, command, arguments, &culprit)
                : tag == 0                  ? RC_ERROR_NEEDS_CRC
                                            : rc_transfer_do(board, command, arguments, &culprit);
        if (!was_storing && board->store.request.action != RC_STORAGE_IDLE) {
            console->owed_tag = tag;
            console->owed_crc = crc;
        } else if (!error) {
            console->done_crc = crc != 0 ? crc : console->done_crc;
            rc_report_done(board, tag, command);
        }
    }
    if (error) {
        rc_report_error(board, tag, error, culprit);
    }
    return error;
}

static rc_error take_host_line(rc_board *board, rc_line *line) {
    rc_text text = text_of(line);
    uint32_t crc, tag;
    if (line->length <= CRC_FIELD || text.end[-(int)CRC_FIELD] != '*' ||
        !rc_text_hex((rc_text){text.end - CRC_FIELD + 1, text.end}, &crc) ||
        crc != rc_crc32(0, line->text, line->length - CRC_FIELD)) {
        return RC_ERROR_DAMAGED;
    }
    for (uint32_t i = 0; i < line->length; i++) {
        line->text[i] = line->text[i] == ',' ? ' ' : line->text[i];
    }
    text = (rc_text){text.at + 1, text.end - CRC_FIELD};
    if (!rc_text_count(rc_text_word(&text), 1, UINT32_MAX, &tag)) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    board->console.heard_us = board->now_us;
    int32_t verb = rc_text_find(rc_text_word(&text), RC_COMMAND_WORDS);
    obey(board, tag, crc, verb, text);
    return RC_ERROR_NONE;
}

/* Returns whether the line was a CNC's. A CNC cannot hear a refusal and will grind on, so a refusal unsets
 * the parameters: the old ones would give a wrong Ra. */
static bool take_cnc_line(rc_board *board, const rc_line *line) {
    rc_text text = text_of(line);
    if (!rc_text_equals(rc_text_word(&text), "RC")) {
        return false;
    }
    int32_t verb = rc_text_find(rc_text_word(&text), RC_COMMAND_WORDS);
    bool allowed = verb == RC_COMMAND_SET || (verb >= RC_COMMAND_DRESSED && verb <= RC_COMMAND_GATE);
    if (line->damaged) {
        rc_report_error(board, 0, damage(line), rc_text_of(""));
    }
    if (line->damaged || obey(board, 0, 0, allowed ? verb : -1, text)) {
        board->gauge.job.known = board->recipe = 0;
        board->gauge.job.part[0] = '\0';
    }
    return true;
}

/* A person's verbs are in lower case and followed by a space, where the host's are in capitals and its lines
 * have no space. So no piece of a host's line that noise has cut loose from its CRC is a command. */
static rc_error take_typed_line(rc_board *board, const rc_line *line) {
    rc_text text = text_of(line), rest = text;
    if (rc_text_until(&rest, '*').end != text.end) {
        return RC_ERROR_DAMAGED;
    }
    rc_text word = rc_text_word(&text);
    int32_t verb = rc_text_find(word, RC_COMMAND_WORDS);
    for (; word.at < word.end; word.at++) {
        verb = *word.at == rc_text_lower(*word.at) ? verb : -1;
    }
    obey(board, 0, 0, verb, text);
    return RC_ERROR_NONE;
}

static void take_line(rc_board *board, rc_line *line) {
    rc_text text = rc_text_trim(text_of(line));
    /* The board's own lines start with #: an echo of them must not be answered, or it would never end. */
    if (rc_text_size(text) == 0 || *text.at == '#' || *text.at == '%' || take_cnc_line(board, line)) {
        return;
    }
    rc_error error = line->damaged          ? damage(line)
                     : line->text[0] == '$' ? take_host_line(board, line)
                                            : take_typed_line(board, line);
    if (error) {
        rc_report_error(board, 0, error, rc_text_of(""));
    }
}

static void clear(rc_line *line) {
    line->length = 0;
    line->damaged = false;
}

void rc_console_receive(rc_board *board, const uint8_t *bytes, uint32_t count) {
    rc_line *line = &board->console.line;
    for (uint32_t i = 0; i < count; i++) {
        if (bytes[i] == '$') { /* whatever came before it was noise */
            clear(line);
        }
        if (gather(line, bytes[i])) {
            take_line(board, line);
            clear(line);
        }
    }
}

void rc_console_receive_dprnt(rc_board *board, const uint8_t *bytes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (gather(&board->dprnt, bytes[i] & 0x7fu)) { /* the top bit is the parity of a 7E1 sender */
            take_cnc_line(board, &board->dprnt);
            clear(&board->dprnt);
        }
    }
}
