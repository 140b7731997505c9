#include "rc_features.h"

#include "rc_fixed.h"
#include "rc_pass.h"
#include "rc_span.h"

#define PROVISIONAL_AFTER_S 6

/* In slices. */
#define TRIMMED 4 /* what entry and exit cost even a sharp-edged cut */
#define TAINTED 2 /* a pass that starts this soon after a fault may have started in it */
#define HEALING 25

void rc_features_init(rc_features *extractor, const rc_chain *chain, const rc_calibration *calibration) {
    rc_slicer *slicer = &extractor->slicer;
    rc_clear(extractor, sizeof *extractor);
    extractor->chain = extractor->cut.chain = chain;
    slicer->calibration = *calibration;
    const int32_t *scale = calibration->scale;
    int16_t *gain = extractor->cut.zero.gain;
    uint32_t calibrated = 0;
    uint32_t largest = rc_magnitude(scale[0]) | rc_magnitude(scale[1]) | rc_magnitude(scale[2]);
    for (uint32_t axis = RC_AXIS_COUNT; axis-- > 0;) {
        if ((uint32_t)calibration->channel[axis] < (uint32_t)calibration->channels) {
            slicer->axis = (uint8_t)axis;
            slicer->present |= (uint8_t)(1u << axis);
            calibrated |= (uint32_t)(scale[axis] != 0) << axis;
        }
        /* With no scales at all the axes count alike, so that a pass is found, and can say what is wrong. */
        gain[axis] = (int16_t)rc_proportion(rc_magnitude(scale[axis]) | 1, 1 << RC_TAP_BITS, largest | 1);
    }
    gain[RC_DEVIATION] = gain[slicer->axis];
    rc_pass_init(extractor, calibrated);
    rc_features_prime(extractor);
}

void rc_features_expect(rc_features *extractor, const rc_profile *profile) {
    extractor->profile = *profile;
}

bool rc_features_is_cutting(const rc_features *extractor) {
    return extractor->open;
}

static bool is_stroking(const rc_features *extractor) {
    return extractor->chain->strokes > 0 && !extractor->in_span;
}

static rc_event start(rc_features *extractor) {
    extractor->open = true;
    if (is_stroking(extractor)) {
        rc_clear(&extractor->strokes, sizeof(rc_strokes));
    }
    return RC_EVENT_START;
}

/* Makes extractor->pass of the pool, or of the part's last strokes, which count however short they are. */
static void report(rc_features *extractor, uint32_t flags) {
    const rc_chain *chain = extractor->chain;
    const rc_sums *pool = &extractor->cut.pool;
    rc_pass *pass = &extractor->pass;
    pass->flags = flags | extractor->flags;
    if (is_stroking(extractor)) {
        const rc_strokes *part = &extractor->strokes;
        uint32_t count = part->count < chain->strokes ? part->count : chain->strokes, first = part->end;
        uint32_t frames = rc_strokes_pool(part->stroke, count, &first, pass->feature);
        pass->flags |= (part->doubts & ((1u << count) - 1)) ? RC_FLAG_ZERO_SHIFT : 0;
        pass->flags |= count > 0 && count < chain->strokes ? RC_FLAG_SHORT_PASS : 0;
        pass->spark_outs = (uint16_t)part->spark_outs;
        if (count > 0 &&
            (part->spark_outs < chain->spark_outs[0] || part->spark_outs > chain->spark_outs[1])) {
            pass->flags |= RC_FLAG_SPARK_OUT;
        }
        rc_pass_describe(extractor, first, part->end, frames, INT32_MAX);
    } else {
        pass->flags |= rc_pass_measure(extractor, pass->feature);
        /* A span may be a few frames short of its seconds. */
        uint32_t allowance = extractor->in_span ? chain->slice_frames / 8 : TRIMMED * chain->slice_frames;
        rc_pass_describe(extractor, pool->start, pool->end, pool->frames, allowance);
    }
}

static rc_event conclude(rc_features *extractor, bool worth_reporting, uint32_t flags) {
    if (worth_reporting) {
        report(extractor, flags);
    }
    extractor->open = extractor->gate_open = false;
    extractor->in_span = false;
    extractor->flags = extractor->slicer.clipped = 0;
    return worth_reporting ? RC_EVENT_FINAL : RC_EVENT_CANCELLED;
}

/* Takes any stroke that has ended. Returns whether the part has anything to report. */
static bool take_stroke(rc_features *extractor, rc_cut_outcome outcome) {
    rc_strokes *part = &extractor->strokes;
    rc_cut *cut = &extractor->cut;
    if (outcome >= RC_CUT_TOUCH) {
        rc_stroke_size size = {cut->contact.level, cut->contact.slices};
        /* Once there are strokes the zero was good, and air that falls quiet is the coolant going off. */
        extractor->flags |=
            cut->contact.flags & RC_FLAGS_WITHHOLDING_RA & ~(part->count > 0 ? RC_FLAG_NO_ZERO : 0);
        part->idle = size.level >= part->usual.level / 8 ? 0 : part->idle;
        if (cut->contact.kept > 0 && rc_strokes_admit(part, size)) {
            rc_stroke *stroke = &part->stroke[(part->count - 1) % extractor->chain->strokes];
            uint32_t flags = rc_pass_measure(extractor, stroke->feature);
            stroke->start = cut->pool.start;
            stroke->frames = cut->pool.frames;
            part->doubts = part->doubts << 1 | ((flags & RC_FLAG_ZERO_SHIFT) != 0);
            part->end = cut->pool.end;
            part->brief = outcome == RC_CUT_TOUCH && part->count == 1;
            extractor->flags |= flags & RC_FLAGS_WITHHOLDING_RA;
        }
    }
    return (part->count > 0 && !part->brief) || extractor->flags & RC_FLAG_NO_ZERO;
}

/* A part ends when nothing has cut for a while. Light contact that outlasts that is a new baseline. */
static rc_event follow_part(rc_features *extractor, rc_cut_outcome outcome) {
    rc_cut *cut = &extractor->cut;
    bool worth = take_stroke(extractor, outcome);
    bool cutting = cut->touching && cut->contact.steady.plateau >= extractor->strokes.usual.level / 2;
    extractor->strokes.idle = cutting ? 0 : extractor->strokes.idle + 1;
    if (extractor->strokes.idle <= extractor->chain->part_gap || extractor->gated) {
        return RC_EVENT_NONE;
    }
    if (cut->touching) {
        rc_cut_forget(cut, false);
    }
    return conclude(extractor, worth, 0);
}

static rc_event take_slice(rc_features *extractor) {
    rc_cut *cut = &extractor->cut;
    rc_cut_outcome outcome = RC_CUT_NOTHING;
    cut->frame = (uint32_t)extractor->frame;
    extractor->fault_holdoff -= extractor->fault_holdoff > 0;
    if (extractor->in_span) {
        outcome = rc_span_step(extractor);
    } else if (extractor->blind > 0) {
        extractor->blind--;
    } else if (!extractor->inhibited) {
        outcome =
            rc_cut_step(cut, &extractor->slicer, !extractor->gate_open || extractor->chain->strokes > 0);
    }

    if (!extractor->open) {
        /* Contact that is already dying away, as after a gate, starts nothing. */
        if (cut->touching && !extractor->gated && cut->contact.air_run == 0) {
            return start(extractor);
        }
        /* Between passes nothing is held against the next one, but for a fault just before it. */
        extractor->flags = extractor->fault_holdoff > HEALING - TAINTED ? extractor->flags : 0;
        extractor->slicer.clipped = 0;
    } else if (is_stroking(extractor)) {
        return follow_part(extractor, outcome);
    } else if (outcome > RC_CUT_WINDOW) { /* the contact is over */
        extractor->flags |= cut->contact.flags;
        return extractor->gated ? RC_EVENT_NONE : conclude(extractor, outcome == RC_CUT_ENDED, 0);
    } else if (outcome == RC_CUT_WINDOW &&
               cut->pool.frames >= PROVISIONAL_AFTER_S * (uint32_t)extractor->chain->rate) {
        report(extractor, RC_FLAG_PROVISIONAL);
        return RC_EVENT_PROVISIONAL;
    }
    return RC_EVENT_NONE;
}

uint32_t rc_features_push(rc_features *extractor, const int16_t *frames, uint32_t count, rc_event *event) {
    rc_slicer *slicer = &extractor->slicer;
    rc_cut *cut = &extractor->cut;
    uint32_t left = count, stride = (uint32_t)slicer->calibration.channels;
    *event = RC_EVENT_NONE;
    while (left > 0 && *event == RC_EVENT_NONE) {
        rc_slice *slice = &cut->slice[cut->next];
        if (extractor->priming > 0) {
            rc_slicer_push(slicer, extractor->chain, frames, 0, RC_SLICE_FRAMES, slice);
            extractor->first = slicer->last[slicer->axis];
            extractor->priming--;
            continue;
        }
        uint32_t taken = rc_slicer_push(slicer, extractor->chain, frames, stride, left, slice);
        frames += taken * stride;
        left -= taken;
        extractor->frame += taken;
        if (slicer->filled == extractor->chain->slice_frames) {
            *event = take_slice(extractor);
        }
    }
    return count - left;
}

/* Ends any pass here. It gets the flags `always`, and also `if_cutting` unless the tool has left the work. */
static rc_event stop(rc_features *extractor, uint32_t always, uint32_t if_cutting) {
    rc_cut *cut = &extractor->cut;
    if (!extractor->open) {
        return RC_EVENT_NONE;
    }
    if (extractor->in_span) {
        rc_span_end(extractor);
        return conclude(extractor, true, always | if_cutting);
    }
    rc_cut_outcome outcome =
        cut->touching ? rc_cut_stop(cut, &extractor->slicer, if_cutting) : RC_CUT_NOTHING;
    bool worth = is_stroking(extractor) ? take_stroke(extractor, outcome) : outcome == RC_CUT_ENDED;
    bool touched = is_stroking(extractor) ? extractor->strokes.count > 0 : outcome == RC_CUT_TOUCH;
    if (extractor->gate_open && !worth &&
        !touched) { /* a gate always gives a reading, if only to say why not */
        rc_cut_restart(cut);
        always |= extractor->flags & RC_FLAG_NO_ZERO ? 0 : RC_FLAG_NO_CONTACT;
    }
    return conclude(extractor, worth || extractor->gate_open || always, always);
}

/* The slice under way has frames from before now, so the new baseline starts with the one after it. */
static void take_new_zero(rc_features *extractor, bool in_air) {
    rc_cut_forget(&extractor->cut, in_air);
    extractor->blind = extractor->slicer.filled < extractor->chain->slice_frames;
}

static rc_event open_gate(rc_features *extractor) {
    bool was_open = extractor->open;
    extractor->gated = true;
    if (extractor->gate_open || extractor->inhibited || extractor->in_span) {
        return RC_EVENT_NONE;
    }
    extractor->gate_open = true;
    rc_cut_restart(&extractor->cut);
    start(extractor);
    return was_open ? RC_EVENT_NONE : RC_EVENT_START;
}

rc_event rc_features_control(rc_features *extractor, rc_control control) {
    rc_event event = RC_EVENT_NONE;
    switch (control) {
    case RC_CONTROL_GATE_OPEN:
        return open_gate(extractor);
    case RC_CONTROL_GATE_CLOSE:
        extractor->gated = true;
        return extractor->in_span ? event
                                  : stop(extractor, 0, extractor->gate_open ? 0 : RC_FLAG_INTERRUPTED);
    case RC_CONTROL_AUTOMATIC:
        extractor->gated = false;
        return extractor->gate_open ? stop(extractor, 0, RC_FLAG_INTERRUPTED) : event;
    case RC_CONTROL_RESUME:
        if (!extractor->open) {
            extractor->inhibited = false;
            take_new_zero(extractor, false);
        }
        return event;
    case RC_CONTROL_SPAN:
        event = stop(extractor, 0, RC_FLAG_INTERRUPTED);
        rc_span_start(extractor);
        extractor->flags = extractor->slicer.clipped = 0;
        start(extractor);
        return event == RC_EVENT_FINAL ? event : RC_EVENT_START;
    case RC_CONTROL_INHIBIT:
        extractor->inhibited = true;
        break;
    case RC_CONTROL_TARE:
    case RC_CONTROL_FINISH:
        break;
    }
    /* A tare inside an open gate, before the tool has touched, is part of the cycle. */
    if (control != RC_CONTROL_TARE || !extractor->gate_open || extractor->cut.contact.kept > 0) {
        event =
            stop(extractor, 0, control == RC_CONTROL_FINISH && extractor->in_span ? 0 : RC_FLAG_INTERRUPTED);
    }
    if (control == RC_CONTROL_FINISH) {
        rc_features_prime(extractor);
    }
    take_new_zero(extractor, control == RC_CONTROL_TARE);
    return event;
}

rc_event rc_features_fault(rc_features *extractor, uint32_t flags, uint32_t lost_frames) {
    bool broken = flags & RC_FLAG_CONVERTER_FAULT;
    bool watching = !extractor->open && !extractor->inhibited && !extractor->gated;
    bool hides_a_pass = watching && lost_frames >= (uint32_t)extractor->chain->rate / 2;
    extractor->fault_reported &= extractor->fault_holdoff > 0;
    extractor->fault_holdoff = HEALING;
    rc_event event = broken ? stop(extractor, flags, 0) : RC_EVENT_NONE;
    extractor->frame += lost_frames;
    extractor->flags |= flags;
    /* With no pass to carry the flag, it gets a reading of its own, once. */
    if (event == RC_EVENT_NONE && (broken || hides_a_pass) && !extractor->fault_reported) {
        extractor->pass.flags = flags;
        rc_pass_describe(extractor, 0, 0, 0, 0);
        event = RC_EVENT_FINAL;
    }
    extractor->fault_reported |= event == RC_EVENT_FINAL;
    if (broken) {
        rc_cut_forget(&extractor->cut, false);
        extractor->blind = TAINTED;
    }
    return event;
}
