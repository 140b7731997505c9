#include "rc_console.h"

#include "rc_answers.h"
#include "rc_commands.h"
#include "rc_crc.h"
#include "rc_dprnt.h"
#include "rc_line_reader.h"
#include "rc_report.h"
#include "rc_storage_task.h"
#include "rc_transfer.h"

#define CRC_FIELD 9u /* "*" and eight digits */

/* `crc` is 0 for a line that had none. The lines that the command has caused go out before its answer. */
static void answer(rc_board *board, uint32_t tag, uint32_t crc, rc_command command, rc_error error,
                   rc_text refused) {
    rc_report_changes(board);
    if (error) {
        rc_answers_error(board, tag, error, refused);
    } else {
        board->console.done_crc = crc != 0 ? crc : board->console.done_crc;
        rc_answers_done(board, tag, command);
    }
}

static void do_action(rc_board *board, uint32_t tag, uint32_t crc, rc_command command, rc_text arguments) {
    rc_text refused = rc_text_of("");
    bool was_pending = rc_storage_task_is_pending(board);
    rc_error error = command < RC_FIRST_TRANSFER ? rc_commands_do(board, command, arguments, &refused)
                     : tag == 0                  ? RC_ERROR_NEEDS_CRC
                                                 : rc_transfer_do(board, command, arguments, &refused);
    if (!was_pending && rc_storage_task_is_pending(board)) {
        board->console.pending_tag = tag;
        board->console.pending_crc = crc;
        rc_report_changes(board);
    } else {
        answer(board, tag, crc, command, error, refused);
    }
}

void rc_console_answer_pending(rc_board *board, rc_error error) {
    rc_console *console = &board->console;
    answer(board, console->pending_tag, console->pending_crc, RC_COMMAND_SAVE, error, rc_text_of(""));
    console->pending_crc = 0;
}

static void do_command(rc_board *board, uint32_t tag, uint32_t crc, int32_t verb, rc_text arguments) {
    rc_command command = (rc_command)verb;
    rc_error error = RC_ERROR_NONE;
    if (verb < 0) {
        error = RC_ERROR_UNKNOWN_COMMAND;
    } else if (command < RC_FIRST_ACTION) {
        error = rc_answers_question(board, tag, command, arguments);
    } else if (crc != 0 && crc == board->console.done_crc) { /* the host has missed the answer */
        rc_answers_done(board, tag, command);
    } else if (crc == 0 || crc != board->console.pending_crc) {
        do_action(board, tag, crc, command, arguments);
    }
    if (error) {
        rc_answers_error(board, tag, error, rc_text_of(""));
    }
}

static rc_error take_host_line(rc_board *board, rc_line *line) {
    rc_text text = rc_line_reader_text(line);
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
    do_command(board, tag, crc, verb, text);
    return RC_ERROR_NONE;
}

/* A person's verbs are in lower case and followed by a space, where the host's are in capitals and its lines
 * have no space. So no piece of a host's line that noise has cut loose from its CRC is a command. */
static rc_error take_typed_line(rc_board *board, const rc_line *line) {
    rc_text text = rc_line_reader_text(line), rest = text;
    if (rc_text_until(&rest, '*').end != text.end) {
        return RC_ERROR_DAMAGED;
    }
    rc_text word = rc_text_word(&text);
    int32_t verb = rc_text_find(word, RC_COMMAND_WORDS);
    for (; word.at < word.end; word.at++) {
        verb = *word.at == rc_text_lower(*word.at) ? verb : -1;
    }
    do_command(board, 0, 0, verb, text);
    return RC_ERROR_NONE;
}

static void take_line(rc_board *board, rc_line *line) {
    rc_text text = rc_text_trim(rc_line_reader_text(line));
    /* The board's own lines start with #: an echo of them must not be answered, or it would never end. */
    if (rc_dprnt_take_line(board, line) || rc_text_size(text) == 0 || *text.at == '#' || *text.at == '%') {
        return;
    }
    rc_error error = line->damaged          ? rc_line_reader_damage(line)
                     : line->text[0] == '$' ? take_host_line(board, line)
                                            : take_typed_line(board, line);
    if (error) {
        rc_answers_error(board, 0, error, rc_text_of(""));
    }
}

void rc_console_receive(rc_board *board, const uint8_t *bytes, uint32_t count) {
    rc_line *line = &board->console.line;
    for (uint32_t i = 0; i < count; i++) {
        if (bytes[i] == '$') { /* whatever came before it was noise */
            rc_line_reader_clear(line);
        }
        if (rc_line_reader_add(line, bytes[i], true)) {
            take_line(board, line);
            rc_line_reader_clear(line);
        }
    }
}
