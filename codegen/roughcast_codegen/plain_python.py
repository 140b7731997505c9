"""ra_model.py: a model's network in plain Python, with the same integers as the C core."""

from roughcast_codegen.image import OpenImage, build_image
from roughcast_codegen.marks import MARK
from roughcast_codegen.model import Model
from roughcast_codegen.native import lib
from roughcast_codegen.quantise import quantise_settings, ranged_inputs
from roughcast_codegen.tables import flags, limits
from roughcast_codegen.templating import render
from roughcast_codegen.weights import quantise_weights


def plain_python(model: Model) -> str:
    """The source of ra_model.py."""
    image, weights = OpenImage(build_image(model)), quantise_weights(model)
    return render(
        "micropython/ra_model.py.j2",
        lib=lib,
        flags=flags,
        limits=limits,
        mark=MARK,
        model=model,
        image=image.pointer,
        inputs=[(item, lib.rc_image_input(image.pointer, index)) for index, item in enumerate(model.inputs)],
        groups=(
            ("HIDDEN", "a row for each sigmoid unit, over the columns", weights.hidden),
            ("OUTPUT", "over the columns and then the hidden units", weights.output),
            ("NOVELTY", "whitens the columns: row i, the first i + 1", weights.novelty),
        ),
        ranged=tuple(ranged_inputs(model)),
        settings=quantise_settings(model),
    )
