#include "rc_transfer.h"

#include "rc_config.h"
#include "rc_job_parser.h"
#include "rc_line_writer.h"
#include "rc_report.h"
#include "rc_storage_task.h"

#define BLOCK_SAMPLES (RC_BLOCK_BYTES / 2)

static void send_block(rc_board *board) {
    rc_capture *capture = &board->capture;
    rc_line_writer *out = &board->writer;
    rc_line_writer_begin(out, "raw");
    rc_line_writer_count(out, "frame", capture->frame);
    rc_line_writer_count(out, "us", board->now_us);
    rc_line_writer_words(out, "faults", RC_FLAG_WORDS, capture->flags);
    rc_line_writer_base64(out, "data", (const uint8_t *)capture->block, 2 * capture->count);
    rc_line_writer_end(out);
    capture->frame += capture->count / board->shell.channels;
    capture->count = 0;
    capture->flags = out->overflowed ? capture->flags : 0;
}

void rc_transfer_capture(rc_board *board, const int16_t *frames, uint32_t count) {
    rc_capture *capture = &board->capture;
    for (uint32_t left = count * board->shell.channels; left > 0;) {
        uint32_t room = BLOCK_SAMPLES - capture->count, run = left < room ? left : room;
        for (uint32_t i = 0; i < run; i++) {
            capture->block[capture->count + i] = *frames++;
        }
        left -= run;
        capture->count += run;
        if (capture->count == BLOCK_SAMPLES) {
            send_block(board);
        }
    }
}

void rc_transfer_gap(rc_board *board, uint32_t flags, uint32_t lost_frames) {
    if (board->capture.count > 0) {
        send_block(board);
    }
    board->capture.flags |= flags;
    board->capture.frame += lost_frames;
}

static void stop(rc_board *board) {
    board->capture.on = false;
    board->played_channels = 0;
    rc_storage_task_abandon(board);
}

void rc_transfer_watch(rc_board *board) {
    rc_console *console = &board->console;
    bool fast = console->next_baud != RC_CONSOLE_BAUD;
    if (board->now_us - console->heard_us > (fast ? RC_BAUD_TIMEOUT_MS : RC_TRANSFER_TIMEOUT_MS) * 1000u) {
        console->next_baud = RC_CONSOLE_BAUD;
        console->done_crc = 0; /* what it did has just been undone */
        stop(board);
    }
}

static rc_error begin_playing(rc_board *board, rc_text arguments) {
    rc_calibration calibration;
    uint32_t channels;
    if (!board->image) {
        return RC_ERROR_NO_MODEL;
    }
    if (!rc_text_count(rc_text_word(&arguments), 1, RC_MAX_CHANNELS, &channels) ||
        !rc_config_parse_calibration(arguments, channels, &calibration)) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    rc_gauge_init(&board->player, board->image, &calibration);
    rc_gauge_use_checks(&board->player, false);
    board->played_channels = channels;
    return RC_ERROR_NONE;
}

static void report_played(rc_board *board, rc_event event) {
    if (event == RC_EVENT_PROVISIONAL || event == RC_EVENT_FINAL) {
        rc_record record = {.reading = board->player.reading, .us = board->now_us};
        rc_report_reading(board, "played", &record);
    }
}

static rc_error play_frames(rc_board *board, rc_text base64) {
    int16_t samples[BLOCK_SAMPLES];
    uint32_t size = rc_text_base64(base64, (uint8_t *)samples, sizeof samples),
             channels = board->played_channels;
    uint32_t count = size / (2 * channels);
    if (count == 0 || count * 2 * channels != size) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    for (uint32_t taken = 0; taken < count;) {
        rc_event event;
        taken += rc_gauge_push(&board->player, samples + taken * channels, count - taken, &event);
        report_played(board, event);
    }
    return RC_ERROR_NONE;
}

static rc_error assume(rc_board *board, rc_text pairs, rc_text *refused) {
    rc_job_draft draft;
    rc_job_draft_empty(&draft);
    draft.job = board->player.job;
    rc_error error = rc_job_parser_read(board, &draft, pairs);
    *refused = draft.refused;
    if (!error) {
        rc_gauge_set_job(&board->player, &draft.job);
    }
    return error;
}

static rc_error play(rc_board *board, rc_command command, rc_text arguments, rc_text *refused) {
    if (board->played_channels == 0) {
        return RC_ERROR_OUT_OF_TURN;
    }
    if (command == RC_COMMAND_ASSUME) {
        return assume(board, arguments, refused);
    }
    if (command == RC_COMMAND_FRAMES) {
        return play_frames(board, arguments);
    }
    rc_control control = command == RC_COMMAND_SPAN ? RC_CONTROL_SPAN : RC_CONTROL_FINISH;
    report_played(board, rc_gauge_control(&board->player, control));
    return RC_ERROR_NONE;
}

rc_error rc_transfer_do(rc_board *board, rc_command command, rc_text arguments, rc_text *refused) {
    uint32_t baud;
    switch (command) {
    case RC_COMMAND_BAUD:
        if (!rc_text_count(arguments, RC_CONSOLE_BAUD, board->shell.fastest_baud, &baud)) {
            return RC_ERROR_BAD_ARGUMENT;
        }
        board->console.next_baud = baud;
        return RC_ERROR_NONE;
    case RC_COMMAND_CAPTURE:
        board->capture.on = true;
        board->capture.frame = board->frames;
        board->capture.count = board->capture.flags = 0;
        return RC_ERROR_NONE;
    case RC_COMMAND_UPLOAD:
        return rc_storage_task_upload(board, arguments);
    case RC_COMMAND_PAGE:
        return rc_storage_task_page(board, arguments);
    case RC_COMMAND_PLAY:
        return begin_playing(board, arguments);
    case RC_COMMAND_STOP:
        stop(board);
        return RC_ERROR_NONE;
    default:
        return play(board, command, arguments, refused);
    }
}
