#include "rc_update.h"

#include "rc_report.h"
#include "rc_supervisor.h"

#define SETTLING_US 100000u

static void begin(rc_board *board, rc_task task, uint32_t offset, uint32_t slot_size, uint32_t size) {
    board->task = task;
    rc_store_begin(&board->store, offset, slot_size, size);
    rc_report_changes(board);
}

static void end(rc_board *board) {
    board->task = RC_TASK_MEASURE;
    board->settling_us = SETTLING_US;
    board->good_frames = 0;
    board->current = false; /* a pass may have gone by unseen */
    rc_supervisor_restart(board);
    rc_report_changes(board);
}

static bool awaits_page(const rc_board *board) {
    return board->task == RC_TASK_UPLOAD && board->store.request.action == RC_STORAGE_IDLE;
}

rc_error rc_update_save(rc_board *board) {
    rc_error error = rc_supervisor_check_idle(board);
    if (!error) {
        board->settings.ra_min = board->gauge.job.ra_min;
        board->settings.ra_max = board->gauge.job.ra_max;
        begin(board, RC_TASK_SAVE, RC_SETTINGS_OFFSET, RC_SETTINGS_SLOT_BYTES, sizeof board->settings);
    }
    return error;
}

rc_error rc_update_upload(rc_board *board, rc_text arguments) {
    uint32_t size;
    if (!rc_text_count(arguments, 1, RC_MAX_IMAGE_BYTES, &size)) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    rc_error error = awaits_page(board) ? RC_ERROR_NONE : rc_supervisor_check_idle(board);
    if (!error) {
        begin(board, RC_TASK_UPLOAD, RC_MODELS_OFFSET, RC_MODEL_SLOT_BYTES, size);
    }
    return error;
}

rc_error rc_update_page(rc_board *board, rc_text arguments) {
    rc_store *store = &board->store;
    uint32_t offset;
    if (!awaits_page(board) ||
        !rc_text_count(rc_text_word(&arguments), store->written, store->written, &offset)) {
        return RC_ERROR_OUT_OF_TURN;
    }
    if (rc_text_base64(arguments, store->request.page, RC_PAGE_BYTES) != rc_store_next_page_size(store)) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    rc_store_write_page(store, store->request.page);
    return RC_ERROR_NONE;
}

void rc_update_abandon(rc_board *board) {
    if (awaits_page(board)) {
        end(board);
    }
}

static void answer(rc_board *board, rc_error error) {
    rc_console *console = &board->console;
    if (error) {
        rc_report_error(board, console->owed_tag, error, rc_text_of(""));
    } else {
        console->done_crc = console->owed_crc;
        rc_report_done(board, console->owed_tag, RC_COMMAND_SAVE);
    }
    console->owed_crc = 0;
}

void rc_update_continue(rc_board *board) {
    rc_store *store = &board->store;
    bool uploading = board->task == RC_TASK_UPLOAD;
    if (rc_store_next_page_size(store) > 0) {
        if (uploading) {
            answer(board, RC_ERROR_NONE);
        } else {
            rc_store_write_page(store, (const uint8_t *)&board->settings + store->written);
        }
        return;
    }
    const void *draft = rc_store_draft(store);
    rc_error error = !draft                        ? RC_ERROR_STORAGE_FAILED
                     : uploading && !store->sealed ? rc_supervisor_check_image(board, draft, store->written)
                                                   : RC_ERROR_NONE;
    if (!error && !store->sealed) {
        rc_store_seal(store);
        return;
    }
    if (!error && uploading) {
        rc_supervisor_load_model(board);
    }
    end(board);
    answer(board, error);
}
