#include "rc_report.h"

#include "rc_config.h"
#include "rc_job_parser.h"
#include "rc_line_writer.h"
#include "rc_supervisor.h"

#define KIND_WORDS "parameter category feature signal" /* by rc_input_kind */

static void put_ra(rc_line_writer *out, const char *key, int32_t ra) {
    if (ra != RC_NO_RA) {
        rc_line_writer_number(out, key, ra, RC_RA_DECIMALS);
    }
}

static void put_ids(rc_board *board, uint32_t calibration_id) {
    if (board->image) {
        rc_line_writer_id(&board->outbox, "model", board->image->id);
    }
    if (calibration_id != 0) {
        rc_line_writer_id(&board->outbox, "calibration", calibration_id);
    }
    rc_line_writer_id(&board->outbox, "boot", board->shell.boot_id);
}

static void put_job(rc_board *board, const rc_job *job) {
    rc_line_writer *out = &board->outbox;
    uint32_t nth = 0;
    for (uint32_t i = 0; board->image && i < board->image->inputs; i++) {
        const rc_input *input = rc_image_input(board->image, i);
        nth += rc_job_parser_is_settable(input);
        if (rc_job_parser_is_settable(input) && (job->known >> i & 1u)) {
            rc_line_writer_char(out, ' ');
            rc_line_writer_char(out, 'p');
            rc_line_writer_digits(out, nth);
            rc_line_writer_char(out, '=');
            rc_line_writer_decimal(out, job->value[i] + (input->levels > 0),
                                   input->levels > 0 ? 0 : input->decimals);
        }
    }
    put_ra(out, "ra_min_um", job->ra_min);
    put_ra(out, "ra_max_um", job->ra_max);
    rc_line_writer_text(out, "part", job->part);
}

static void put_reading(rc_board *board, const rc_record *record) {
    static const uint8_t decimals[RC_FEATURE_COUNT] = RC_FEATURE_DECIMALS;
    rc_line_writer *out = &board->outbox;
    const rc_reading *reading = &record->reading;
    rc_line_writer_count(out, "pass", reading->number);
    put_ra(out, "ra_um", reading->estimate.ra);
    put_ra(out, "low_um", reading->estimate.low);
    put_ra(out, "high_um", reading->estimate.high);
    rc_line_writer_words(out, "verdict", RC_VERDICT_WORDS, 1u << reading->verdict);
    rc_line_writer_words(out, "flags", RC_FLAG_WORDS, reading->estimate.flags);
    put_job(board, &reading->job);
    for (uint32_t i = 0; i < RC_FEATURE_COUNT; i++) {
        if (reading->pass.measured >> i & 1u) {
            rc_line_writer_key(out, rc_text_nth(RC_FEATURE_WORDS, i));
            rc_line_writer_decimal(out, reading->pass.feature[i], decimals[i]);
        }
    }
    rc_line_writer_count(out, "start", reading->pass.start_frame);
    rc_line_writer_count(out, "end", reading->pass.end_frame);
    rc_line_writer_count(out, "since_dressing", reading->since_dressing);
    put_ids(board, record->calibration_id);
}

void rc_report_reading(rc_board *board, const char *kind, const rc_record *record) {
    rc_line_writer_begin(&board->outbox, kind);
    put_reading(board, record);
    rc_line_writer_end(&board->outbox);
}

static void put_status(rc_board *board) {
    rc_line_writer *out = &board->outbox;
    rc_line_writer_words(out, "state", RC_STATE_WORDS, 1u << rc_supervisor_state(board));
    rc_line_writer_words(out, "faults", RC_FLAG_WORDS, board->faults);
    rc_line_writer_count(out, "passes", board->gauge.passes);
    rc_line_writer_count(out, "current", rc_supervisor_current(board) != NULL);
    rc_line_writer_count(out, "since_dressing", board->gauge.since_dressing);
    rc_line_writer_count(out, "us", board->now_us);
    put_ids(board, rc_config_calibration_id(&board->settings.calibration));
}

static uint32_t summary(const rc_board *board) {
    return board->faults << 4 | (uint32_t)board->current << 3 | rc_supervisor_state(board);
}

void rc_report_status(rc_board *board) {
    board->announced = summary(board);
    board->announced_us = board->now_us;
    rc_line_writer_begin(&board->outbox, "status");
    put_status(board);
    rc_line_writer_end(&board->outbox);
}

void rc_report_changes(rc_board *board) {
    if (summary(board) != board->announced ||
        board->now_us - board->announced_us >= RC_HEARTBEAT_MS * 1000u) {
        rc_report_status(board);
    }
}

static void put_info(rc_board *board) {
    rc_line_writer *out = &board->outbox;
    const rc_stored_config *settings = &board->settings;
    rc_line_writer_count(out, "protocol", RC_PROTOCOL_VERSION);
    rc_line_writer_text(out, "board", board->shell.board);
    rc_line_writer_text(out, "frontend", board->shell.frontend);
    rc_line_writer_count(out, "rate", board->shell.rate);
    rc_line_writer_count(out, "channels", board->shell.channels);
    rc_line_writer_count(out, "picovolts_per_count", board->shell.picovolts_per_count);
    rc_line_writer_count(out, "fastest_baud", board->shell.fastest_baud);
    rc_line_writer_words(out, "aux", RC_AUX_WORDS, 1u << settings->aux_protocol);
    rc_line_writer_count(out, "aux_baud", settings->aux_baud);
    rc_line_writer_words(out, "aux_parity", RC_PARITY_WORDS, 1u << settings->aux_parity);
    rc_line_writer_count(out, "unit", settings->modbus_unit);
    for (uint32_t axis = 0; axis < RC_AXIS_COUNT; axis++) {
        if (settings->calibration.channel[axis] >= 0 && settings->calibration.scale[axis] != 0) {
            rc_line_writer_key(out, rc_text_nth(RC_AXIS_WORDS, axis));
            rc_line_writer_decimal(out, settings->calibration.channel[axis] + 1, 0);
            rc_line_writer_char(out, ':');
            rc_line_writer_decimal(out, settings->calibration.scale[axis], RC_SCALE_DECIMALS);
        }
    }
    rc_line_writer_count(out, "inputs", board->image ? board->image->inputs : 0);
    if (board->image) {
        put_ra(out, "ra_low_um", board->image->ra_low);
        put_ra(out, "ra_high_um", board->image->ra_high);
    }
    rc_line_writer_words(out, "model_refused", RC_ERROR_WORDS, board->refusal ? 1u << board->refusal : 0);
    put_ids(board, rc_config_calibration_id(&settings->calibration));
}

static void put_input(rc_board *board, uint32_t index, uint32_t level) {
    rc_line_writer *out = &board->outbox;
    const rc_input *input = rc_image_input(board->image, index);
    rc_line_writer_text(out, "name", rc_image_name(board->image, index));
    rc_line_writer_words(out, "kind", KIND_WORDS, 1u << input->kind);
    rc_line_writer_text(out, "unit", rc_image_unit(board->image, index));
    if (level > 0) {
        rc_line_writer_text(out, "level", rc_image_level(board->image, index, level - 1));
    } else if (input->levels > 0) {
        rc_line_writer_count(out, "levels", input->levels);
    } else if (input->kind != RC_INPUT_SIGNAL) {
        rc_line_writer_number(out, "low", input->low, input->decimals);
        rc_line_writer_number(out, "high", input->high, input->decimals);
    }
    put_ids(board, 0);
}

static void begin_answer(rc_line_writer *out, const char *kind, uint32_t tag) {
    rc_line_writer_begin(out, kind);
    if (tag != 0) {
        rc_line_writer_count(out, "tag", tag);
    }
}

void rc_report_done(rc_board *board, uint32_t tag, rc_command command) {
    begin_answer(&board->outbox, "ok", tag);
    if (command == RC_COMMAND_SET || command == RC_COMMAND_JOB) {
        put_job(board, &board->gauge.job);
        rc_line_writer_count(&board->outbox, "recipe", board->recipe);
        put_ids(board, 0);
    } else if (command == RC_COMMAND_FINISH) {
        rc_line_writer_count(&board->outbox, "passes", board->player.passes);
    } else if (command == RC_COMMAND_HELP) {
        rc_line_writer_words(&board->outbox, "commands", RC_COMMAND_WORDS, (1u << RC_FIRST_TRANSFER) - 1);
    } else if (command == RC_COMMAND_INFO) {
        put_info(board);
    } else if (command == RC_COMMAND_STATUS) {
        put_status(board);
    }
    rc_line_writer_end(&board->outbox);
}

void rc_report_error(rc_board *board, uint32_t tag, rc_error error, rc_text culprit) {
    begin_answer(&board->outbox, "error", tag);
    rc_line_writer_words(&board->outbox, "cause", RC_ERROR_WORDS, 1u << error);
    if (rc_text_size(culprit) > 0 && rc_text_size(culprit) <= 3 * RC_MAX_NAME_BYTES) {
        rc_line_writer_pair(&board->outbox, rc_text_of("name"), culprit);
    }
    rc_line_writer_end(&board->outbox);
}

static rc_error answer_input(rc_board *board, uint32_t tag, rc_text arguments) {
    uint32_t nth, level = 0;
    if (!board->image) {
        return RC_ERROR_NO_MODEL;
    }
    if (!rc_text_count(rc_text_word(&arguments), 1, board->image->inputs, &nth) ||
        (rc_text_size(arguments) > 0 &&
         !rc_text_count(arguments, 1, rc_image_input(board->image, nth - 1)->levels, &level))) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    begin_answer(&board->outbox, "ok", tag);
    put_input(board, nth - 1, level);
    rc_line_writer_end(&board->outbox);
    return RC_ERROR_NONE;
}

static rc_error answer_reading(rc_board *board, uint32_t tag, uint32_t number) {
    const rc_record *record = rc_supervisor_record(board, number);
    if (!record) {
        return RC_ERROR_FORGOTTEN;
    }
    begin_answer(&board->outbox, "ok", tag);
    put_reading(board, record);
    rc_line_writer_count(&board->outbox, "current", &record->reading == rc_supervisor_current(board));
    rc_line_writer_end(&board->outbox);
    return RC_ERROR_NONE;
}

static rc_error answer_recipes(rc_board *board, uint32_t tag, uint32_t least) {
    rc_text pairs;
    uint32_t number = rc_config_find_recipe(&board->settings, least, &pairs);
    if (number == 0) {
        return RC_ERROR_UNKNOWN_RECIPE;
    }
    begin_answer(&board->outbox, "ok", tag);
    rc_line_writer_count(&board->outbox, "recipe", number);
    for (rc_text name, value; rc_text_pair(&pairs, &name, &value);) {
        rc_line_writer_pair(&board->outbox, name, value);
    }
    rc_line_writer_end(&board->outbox);
    return RC_ERROR_NONE;
}

rc_error rc_report_answer(rc_board *board, uint32_t tag, rc_command question, rc_text arguments) {
    uint32_t number = question == RC_COMMAND_READING ? board->gauge.passes : 1;
    bool numbered = question == RC_COMMAND_READING || question == RC_COMMAND_RECIPES;
    if (question == RC_COMMAND_INPUT) {
        return answer_input(board, tag, arguments);
    }
    if (rc_text_size(arguments) > 0 && !(numbered && rc_text_count(arguments, 0, UINT32_MAX, &number))) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    if (numbered) {
        return question == RC_COMMAND_READING ? answer_reading(board, tag, number)
                                              : answer_recipes(board, tag, number);
    }
    rc_report_done(board, tag, question);
    return RC_ERROR_NONE;
}
