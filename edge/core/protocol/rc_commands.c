#include "rc_commands.h"

#include "rc_config.h"
#include "rc_job_parser.h"
#include "rc_report.h"
#include "rc_supervisor.h"
#include "rc_update.h"

rc_error rc_commands_set(const rc_board *board, rc_gauge *gauge, uint32_t *recipe, rc_text pairs,
                         rc_text *culprit) {
    if (!board->image) {
        return RC_ERROR_NO_MODEL;
    }
    rc_job_draft order = {gauge->job, *recipe, *culprit};
    rc_error error = rc_job_parser_read(board, &order, pairs);
    *culprit = order.culprit;
    if (!error) {
        gauge->job = order.job;
        *recipe = order.recipe;
    }
    return error;
}

static rc_error define_recipe(rc_board *board, rc_text text, rc_text *culprit) {
    rc_text pairs = text;
    uint32_t number;
    if (!rc_text_count(rc_text_word(&pairs), 1, RC_LAST_RECIPE, &number)) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    if (rc_text_size(pairs) > 0) {
        rc_job_draft order = {board->gauge.job, 0, *culprit};
        rc_error error = board->image ? rc_job_parser_try_recipe(board, &order, pairs) : RC_ERROR_NO_MODEL;
        *culprit = order.culprit;
        if (error) {
            return error;
        }
    }
    return rc_config_put_recipe(&board->settings, number, text) ? RC_ERROR_NONE : RC_ERROR_RECIPES_FULL;
}

static rc_error calibrate(rc_board *board, rc_text text) {
    rc_calibration calibration;
    uint32_t taken = 0;
    if (!rc_config_parse_calibration(text, board->shell.channels, &calibration)) {
        return RC_ERROR_BAD_ARGUMENT;
    }
    for (int axis = 0; axis < RC_AXIS_COUNT; axis++) {
        uint32_t channel = calibration.channel[axis] < 0 ? 0 : 1u << calibration.channel[axis];
        if ((taken & channel) || (channel && calibration.scale[axis] == 0)) {
            return RC_ERROR_BAD_ARGUMENT;
        }
        taken |= channel;
    }
    rc_error error = rc_supervisor_check_idle(board);
    if (!error) {
        board->settings.calibration = calibration;
        rc_supervisor_restart(board);
        rc_report_status(board);
    }
    return error;
}

static bool take_signal(rc_board *board, rc_command command, rc_text argument) {
    uint32_t passes = 0;
    int32_t choice = rc_text_find(argument, command == RC_COMMAND_GATE ? "close open auto" : "off on");
    bool bare = rc_text_size(argument) == 0;
    if (command == RC_COMMAND_DRESSED && (bare || rc_text_count(argument, 0, UINT32_MAX, &passes))) {
        rc_supervisor_dressed(board, passes);
    } else if (command == RC_COMMAND_TARE && bare) {
        rc_supervisor_control(board, RC_CONTROL_TARE);
    } else if (command == RC_COMMAND_INHIBIT && choice >= 0) {
        board->inhibit_command = choice == 1;
        rc_supervisor_follow_inhibit(board);
    } else if (command == RC_COMMAND_GATE && choice >= 0) {
        rc_supervisor_gate(board, choice == 0   ? RC_CONTROL_GATE_CLOSE
                                  : choice == 1 ? RC_CONTROL_GATE_OPEN
                                                : RC_CONTROL_AUTOMATIC);
    } else {
        return false;
    }
    return true;
}

rc_error rc_commands_do(rc_board *board, rc_command command, rc_text arguments, rc_text *culprit) {
    bool saving = board->task == RC_TASK_SAVE; /* the settings are being read, a page at a time */
    switch (command) {
    case RC_COMMAND_SET:
        return rc_commands_set(board, &board->gauge, &board->recipe, arguments, culprit);
    case RC_COMMAND_RECIPE:
        return saving ? RC_ERROR_BUSY : define_recipe(board, arguments, culprit);
    case RC_COMMAND_CALIBRATE:
        return calibrate(board, arguments);
    case RC_COMMAND_AUX:
        return saving                                             ? RC_ERROR_BUSY
               : rc_config_parse_aux(&board->settings, arguments) ? RC_ERROR_NONE
                                                                  : RC_ERROR_BAD_ARGUMENT;
    case RC_COMMAND_SAVE:
        return rc_text_size(arguments) > 0 ? RC_ERROR_BAD_ARGUMENT : rc_update_save(board);
    default:
        return take_signal(board, command, arguments) ? RC_ERROR_NONE : RC_ERROR_BAD_ARGUMENT;
    }
}
