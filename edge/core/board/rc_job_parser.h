/* An order is a change to the job. It is made on a copy and taken whole, or not at all. */
#ifndef RC_JOB_PARSER_H
#define RC_JOB_PARSER_H

#include "rc_board_state.h"
#include "rc_text.h"

typedef struct {
    rc_job job;
    uint32_t recipe; /* the last one chosen, or 0 */
    rc_text culprit; /* the name in the pair that was refused */
} rc_job_draft;

static inline bool rc_job_parser_is_settable(const rc_input *input) {
    return input->kind == RC_INPUT_PARAMETER || input->kind == RC_INPUT_CATEGORY;
}

/* The index among the image's inputs of its nth parameter, counting from 1; or -1. */
int32_t rc_job_parser_parameter(const rc_image *image, uint32_t nth);

/* The board must have a model for all of these. */
rc_error rc_job_parser_read(const rc_board *board, rc_job_draft *order, rc_text pairs);

/* A recipe replaces every parameter and limit, so that none is left over from another part. */
rc_error rc_job_parser_choose_recipe(const rc_board *board, rc_job_draft *order, uint32_t number);

/* As a recipe would be read, without keeping the result. */
rc_error rc_job_parser_try_recipe(const rc_board *board, rc_job_draft *order, rc_text pairs);

rc_error rc_job_parser_check(const rc_board *board, const rc_job_draft *order);

#endif
