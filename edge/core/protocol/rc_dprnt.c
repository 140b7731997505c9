#include "rc_dprnt.h"

#include "rc_answers.h"
#include "rc_commands.h"
#include "rc_line_reader.h"
#include "rc_names.h"
#include "rc_report.h"
#include "rc_supervisor.h"

/* Takes off the verb, and gives it if a CNC may send it; or else -1. */
static int32_t take_verb(rc_text *text) {
    int32_t verb = rc_text_find(rc_text_word(text), RC_COMMAND_WORDS);
    bool is_signal = verb >= RC_COMMAND_DRESSED && verb <= RC_COMMAND_GATE;
    return is_signal || verb == RC_COMMAND_SET || verb == RC_COMMAND_START ? verb : -1;
}

/* Where "RC" starts the command, or NULL. Noise, or a "%" with no line end, may come before it; but then only
 * a known verb shows that it is one. */
static const char *find_command(rc_text line) {
    line = rc_text_trim(line);
    for (const char *at = line.at; at < line.end; at++) {
        rc_text rest = {at, line.end};
        if (*at == 'R' && rc_text_equals(rc_text_word(&rest), "RC") &&
            (at == line.at || take_verb(&rest) >= 0)) {
            return at;
        }
    }
    return NULL;
}

static bool is_known_name(const rc_image *image, rc_text name) {
    return rc_names_classify(image, name) != RC_NAME_PARAMETER || rc_names_find_parameter(image, name) >= 0;
}

/* Some controls cannot print "=". In a line with none, this puts one after each name: "P1 500 RA MAX 0.8".
 * Names may hold spaces, so a name ends as soon as it is one that the board knows. */
static void insert_equals_signs(const rc_image *image, rc_line *line, rc_text pairs) {
    rc_text rest = pairs;
    if (rc_text_until(&rest, '=').end != pairs.end) {
        return;
    }
    for (rc_text name = {pairs.at, pairs.at}, value; rc_text_size(pairs) > 0;) {
        name.end = rc_text_word(&pairs).end;
        if (rc_text_size(pairs) > 0 && is_known_name(image, name)) {
            line->text[name.end - line->text] = '=';
            pairs.at = name.at;
            rc_text_pair(&pairs, &name, &value);
            name.at = pairs.at;
        }
    }
}

bool rc_dprnt_take_line(rc_board *board, rc_line *line) {
    rc_text text = rc_line_reader_text(line), refused = rc_text_of("");
    text.at = find_command(text);
    if (!text.at) {
        return false;
    }
    bool damaged = line->damaged && line->text + line->damaged_at > text.at;
    rc_text_word(&text);
    int32_t verb = take_verb(&text);
    if (board->image && (verb == RC_COMMAND_SET || verb == RC_COMMAND_START)) {
        insert_equals_signs(board->image, line, text);
    }
    rc_error error = damaged    ? rc_line_reader_damage(line)
                     : verb < 0 ? RC_ERROR_UNKNOWN_COMMAND
                                : rc_commands_do(board, (rc_command)verb, text, &refused);
    if (error) { /* a CNC cannot hear a refusal and will cut on, and the old job would give a wrong Ra */
        rc_supervisor_unset_job(board);
        rc_answers_error(board, 0, error, refused);
    } else {
        rc_answers_done(board, 0, (rc_command)verb);
    }
    rc_report_changes(board);
    return true;
}

void rc_dprnt_receive(rc_board *board, const uint8_t *bytes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        /* The top bit is the parity of a 7E1 sender. */
        if (rc_line_reader_add(&board->dprnt, bytes[i] & 0x7fu, false)) {
            rc_dprnt_take_line(board, &board->dprnt);
            rc_line_reader_clear(&board->dprnt);
        }
    }
}
