"""Cuts an emulated Pico's power in and after every flash operation of its updates, and boots what is left.

    python tests/power_cuts.py

Only the flash outlasts a cut, so each update runs once, and each cut starts from a copy of its flash.
"""

from collections import Counter
from itertools import islice, pairwise

from roughcast_codegen.image import build_image
from support.emulator import CONVERTERS, Pico
from support.emulator.rig import commissioned, connect, full_model

SHARES = (0.001, 0.5, 0.999, 1)  # of its bits that an operation has changed when the power fails


def contents(board):
    return board.info.model, board.info.calibration, board.info.default_limits_um, str(board.recipes())


def upload(model):
    return lambda board: board.upload(build_image(model, board.info.rate))


def save(scale):
    def action(board):
        board.calibrate({"normal": (1, scale), "tangential": (0, -scale)})
        board.set_defaults({"ra_max": str(100 * scale)})
        board.define_recipe(1, {"depth_um": 300 * scale})
        board.save()

    return action


def cuts(flash, operations):
    """What each cut leaves, in order of time."""
    flash = bytearray(flash)
    for operation in operations:
        for share in SHARES:
            flash[operation.offset : operation.offset + len(operation.after)] = operation.torn(share)
            yield flash


def after_boot(flash):
    with connect(Pico(b"", CONVERTERS["ad7606"](), flash)) as board:
        return contents(board)


def sweep(updates, stride=1):
    """Does the updates in turn. Gives, for each, how many cuts left the old contents, and the new."""
    pico = commissioned(full_model())
    for update in updates:
        flash, pico.flash_chip.operations = pico.flash, []
        with connect(pico) as board:
            old = contents(board)
            update(board)
            new = contents(board)
        assert new != old
        operations = pico.flash_chip.operations
        first = (len(operations) * len(SHARES) - 1) % stride  # so that the last cut is among them
        found = [after_boot(left) for left in islice(cuts(flash, operations), first, None, stride)]
        assert set(found) == {old, new}, f"a cut left {set(found) - {old, new}}"
        assert (new, old) not in pairwise(found), "a later cut brought the old contents back"
        yield Counter("old" if each == old else "new" for each in found)


if __name__ == "__main__":
    # Three of each kind, so that every slot is written while empty and while it holds something older.
    UPDATES = {
        "upload a large model": upload(full_model(seed=1, hidden=64)),
        "save settings": save(0.01),
        "upload a small model": upload(full_model(seed=2, hidden=2)),
        "save settings again": save(0.02),
        "upload over the large one": upload(full_model(seed=3)),
        "save settings a third time": save(0.03),
    }
    for name, counts in zip(UPDATES, sweep(UPDATES.values()), strict=True):
        print(
            f"{name}: {counts.total()} cuts, {counts['old']} left the old, {counts['new']} the new",
            flush=True,
        )
