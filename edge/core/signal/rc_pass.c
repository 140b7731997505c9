#include "rc_pass.h"

#include "rc_fixed.h"

#define SHARES (1u << RC_FEATURE_BAND_SHARE | 1u << RC_FEATURE_LOW_SHARE)
#define SIDE_MEANS (1u << RC_FEATURE_TANGENTIAL_MEAN | 1u << RC_FEATURE_AXIAL_MEAN)
#define NORMAL (1u << RC_AXIS_NORMAL)
#define NOISE_RATIO 3

/* The mean of each axis is the feature of the same number, and all other features are of the normal axis. */
void rc_pass_init(rc_features *extractor, uint32_t calibrated) {
    uint32_t features = extractor->chain->features, present = extractor->slicer.present;
    uint32_t needed = (features & SIDE_MEANS) | ((features & ~SIDE_MEANS) != 0);
    extractor->needed = (uint8_t)needed;
    extractor->measurable =
        (uint8_t)(features & ((calibrated & NORMAL) ? calibrated | ~SIDE_MEANS : calibrated));
    if (calibrated == 0 || needed & present & ~calibrated) {
        extractor->standing_flags = RC_FLAG_NO_CALIBRATION;
    }
    if (needed & ~present) {
        extractor->standing_flags |= RC_FLAG_MISSING_CHANNEL;
    }
}

uint32_t rc_pass_measure(const rc_features *extractor, int32_t *feature) {
    const rc_cut *cut = &extractor->cut;
    const rc_contact *contact = &cut->contact;
    if (cut->pool.frames > 0) {
        rc_sums_features(&cut->pool, cut->chain, extractor->slicer.calibration.scale, &cut->origin, feature);
    }
    uint32_t dead = contact->frozen | (contact->slices > 0 ? extractor->slicer.present & ~contact->alive : 0);
    return contact->flags |
           ((dead & extractor->needed & ~extractor->slicer.clipped) ? RC_FLAG_DEAD_CHANNEL : 0);
}

void rc_pass_describe(rc_features *extractor, uint32_t start, uint32_t end, uint32_t frames,
                      uint32_t allowance) {
    const rc_chain *chain = extractor->chain;
    rc_pass *pass = &extractor->pass;
    int32_t scale = extractor->slicer.calibration.scale[RC_AXIS_NORMAL];
    uint32_t noise = (uint32_t)rc_sums_force(chain, extractor->cut.origin.of[RC_DEVIATION], scale);
    pass->noise = (int32_t)noise;
    pass->steady_frames = frames;
    pass->end_frame = extractor->frame - (frames > 0 ? (uint32_t)extractor->frame - end : 0);
    pass->start_frame = pass->end_frame - (end - start);
    pass->measured = 0;
    pass->flags |=
        extractor->standing_flags | ((extractor->slicer.clipped & extractor->needed) ? RC_FLAG_CLIPPED : 0);
    if (frames == 0) {
        pass->flags |= (pass->flags & RC_FLAGS_WITHHOLDING_RA) ? 0 : RC_FLAG_TOO_SHORT;
        return;
    }

    pass->measured = extractor->measurable & (frames + allowance < (uint32_t)chain->rate ? ~SHARES : ~0u);
    if (frames + allowance < chain->least_frames) {
        pass->flags |= RC_FLAG_TOO_SHORT;
    } else if (frames < chain->usual_frames) {
        pass->flags |= RC_FLAG_SHORT_PASS;
    }
    uint32_t trained = chain->trained_noise; /* a span has no air, and so a noise of 0 */
    if (trained > 0 && noise > 0 && (noise > NOISE_RATIO * trained || trained > NOISE_RATIO * noise)) {
        pass->flags |= RC_FLAG_NOISE_FLOOR;
    }
}
