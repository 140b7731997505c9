#include "rc_image.h"

#include <stdbool.h>

#include "rc_crc.h"

#define WORD ((uint32_t)sizeof(uint32_t))
#define MAX_SHIFT 62

const rc_input *rc_image_input(const rc_image *image, uint32_t index) {
    return (const rc_input *)(image + 1) + index;
}

int32_t rc_image_weight(const rc_image *image, uint32_t index) {
    const int32_t *words = (const int32_t *)rc_image_input(image, image->inputs);
    return image->short_weights ? (int16_t)(words[index / 2] >> (index % 2 * 16)) : words[index];
}

static const char *text_of(const rc_image *image, uint32_t index, uint32_t skip) {
    const char *text = (const char *)image + rc_image_input(image, index)->text;
    while (skip > 0) {
        skip -= *text++ == '\0';
    }
    return text;
}

const char *rc_image_name(const rc_image *image, uint32_t index) {
    return text_of(image, index, 0);
}

const char *rc_image_unit(const rc_image *image, uint32_t index) {
    return text_of(image, index, 1);
}

const char *rc_image_level(const rc_image *image, uint32_t index, uint32_t level) {
    return text_of(image, index, 2 + level);
}

/* Whether `count` strings of a lawful length start at `offset` and end before the CRC. */
static bool text_is_sound(const rc_image *image, uint32_t offset, uint32_t count) {
    for (uint32_t length = 0; count > 0; offset++) {
        if (offset >= image->size - WORD || length > RC_MAX_NAME_BYTES) {
            return false;
        }
        length = ((const char *)image)[offset] == '\0' ? 0 : length + 1;
        count -= length == 0;
    }
    return true;
}

static bool input_is_sound(const rc_image *image, const rc_input *input) {
    bool printable = input->decimals >= -RC_MAX_DECIMALS && input->decimals <= RC_MAX_DECIMALS;
    return input->kind <= RC_INPUT_SIGNAL && input->feature < RC_FEATURE_COUNT && input->shift <= MAX_SHIFT &&
           printable && input->levels <= RC_MAX_INPUTS &&
           (input->levels > 0) == (input->kind == RC_INPUT_CATEGORY) &&
           text_is_sound(image, input->text, 2 + input->levels);
}

static bool header_is_sound(const rc_image *image) {
    return image->inputs <= RC_MAX_INPUTS && image->columns <= RC_MAX_INPUTS &&
           image->hidden <= RC_MAX_HIDDEN && image->output <= RC_OUTPUT_EXP &&
           image->hidden_shift <= MAX_SHIFT && image->output_shift <= MAX_SHIFT &&
           image->novelty_shift <= MAX_SHIFT && image->ra_low > 0 && image->ra_high >= image->ra_low &&
           rc_chain_is_sound(&image->chain);
}

static bool body_is_sound(const rc_image *image) {
    uint32_t columns = image->columns;
    uint32_t weights = (image->hidden + 1) * (columns + 1) + image->hidden + columns * (columns + 3) / 2;
    uint32_t words = image->short_weights ? (weights + 1) / 2 : weights;
    if (sizeof *image + image->inputs * sizeof(rc_input) + (words + 1) * WORD > image->size) {
        return false;
    }
    for (uint32_t i = 0; i < weights; i++) {
        int32_t weight = rc_image_weight(image, i);
        if (weight > (int32_t)1 << RC_WEIGHT_BITS || weight < -((int32_t)1 << RC_WEIGHT_BITS)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < image->inputs; i++) {
        const rc_input *input = rc_image_input(image, i);
        if (!input_is_sound(image, input)) {
            return false;
        }
        columns -= input->levels > 0 ? input->levels : 1;
    }
    return columns == 0;
}

rc_status rc_image_check(const rc_image *image, size_t size) {
    if (size < 3 * WORD || image->magic != RC_IMAGE_MAGIC) {
        return RC_NOT_AN_IMAGE;
    }
    if (image->version != RC_IMAGE_VERSION) {
        return RC_UNKNOWN_VERSION;
    }
    uint32_t length = image->size;
    if (length > size || length > RC_MAX_IMAGE_BYTES || length <= sizeof *image || length % WORD != 0 ||
        rc_crc32(0, image, length - WORD) != ((const uint32_t *)image)[length / WORD - 1]) {
        return RC_CORRUPT;
    }
    return header_is_sound(image) && body_is_sound(image) ? RC_OK : RC_CORRUPT;
}
