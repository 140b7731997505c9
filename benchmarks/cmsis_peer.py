"""Builds cmsis_peer.c against the C sources in PyPI's cmsisdsp package, which is downloaded once."""

import struct
import subprocess
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import signal

from roughcast_codegen.responses import DB4, butterworth_poles, packet_path
from support import bare_metal

VERSION = "1.10.3"
CACHE = Path(__file__).resolve().parent.parent / "build" / "cmsisdsp"
BLOCK, MIDDLE_RATE, FFT = 400, 2500, 512
FUNCTIONS = {
    "BasicMathFunctions": "mult_q15 shift_q15",
    "CommonTables": "common_tables const_structs",
    "FilteringFunctions": "fir_decimate_init_q15 fir_decimate_fast_q15 biquad_cascade_df1_init_q15 "
    "biquad_cascade_df1_fast_q15",
    "StatisticsFunctions": "power_q15",
    "TransformFunctions": "rfft_q15 rfft_init_q15 cfft_q15 cfft_radix4_q15 bitreversal bitreversal2",
}
# The package has no Cortex-M headers. This switch stands in for them, but turns off the M4's DSP
# instructions, so the peer is a fair one on the M0+ only.
OPTIONS = ("-D__GNUC_PYTHON__", "-DARM_MATH_LOOPUNROLL", "-w")


# A freestanding compiler has no C library, and this is all that these functions want of one.
LIBC = {
    "string.h": "#include <stddef.h>\n"
    "void *memset(void *, int, size_t), *memcpy(void *, const void *, size_t);\n",
    "math.h": "float sqrtf(float);\n",
}


class PeerUnavailable(RuntimeError):
    pass


def sources() -> Path:
    root = CACHE / f"cmsisdsp-{VERSION}"
    if not root.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", "cmsisdsp", f"cmsisdsp=={VERSION}"]
        if subprocess.run(
            [sys.executable, "-m", "pip", *download, "-d", CACHE], stdout=sys.stderr
        ).returncode:
            raise PeerUnavailable("pip could not download cmsisdsp, so the peer is left out")
        with tarfile.open(CACHE / f"{root.name}.tar.gz") as archive:
            archive.extractall(CACHE, filter="data")
    return root


def _design() -> str:
    """The Butterworth in polyphase form: its poles raised to the fourth power run after a decimator."""
    poles = butterworth_poles(500)
    zeros = [-1] * 4 + [pole * 1j**turn for pole in (*poles, *poles.conj()) for turn in (1, 2, 3)]
    taps = np.poly(zeros).real[:16]
    biquads = [[abs(1 - pole) ** 2, 0, 0, 0, 2 * pole.real, -(abs(pole) ** 2)] for pole in poles[::-1] ** 4]
    tables = {
        "taps_4": taps[::-1] / taps.sum(),
        "biquads": np.ravel(biquads) / 2,
        "hann": signal.get_window("hann", FFT),
        "taps_10": signal.firwin(28, 100, fs=MIDDLE_RATE),
        "taps_2": signal.firwin(32, 62.5, fs=MIDDLE_RATE / 10),
        "packet": np.ravel([DB4[high] for high in packet_path(4)]),
    }
    rows = {name: np.rint(table * 32767).astype(int).tolist() for name, table in tables.items()}
    return "".join(f"static const q15_t {name}[] = {{{str(row)[1:-1]}}};\n" for name, row in rows.items())


class Peer(bare_metal.Machine):
    def __init__(self, folder: Path, options: Sequence[str], compiler: str) -> None:
        root = sources()
        for name, text in {"peer_design.h": _design(), **LIBC}.items():
            (folder / name).write_text(text)
        files = [Path(__file__).with_suffix(".c")]
        files += [
            root / "Source" / group / f"arm_{name}.c"
            for group in FUNCTIONS
            for name in FUNCTIONS[group].split()
        ]
        includes = [f"-I{path}" for path in (folder, root / "Include", root / "PrivateInclude")]
        elf = bare_metal.build(
            folder / "peer.elf", files, "cortex_m0plus", [*options, *OPTIONS, *includes], compiler
        )
        super().__init__(elf, "cortex_m0plus")

    def features(self, frames: np.ndarray) -> dict[str, float]:
        """In counts and hertz, to show that the work which is counted is the real work."""
        self.call("shell_start", int(frames[:, 0].mean()))
        self.start_counting()
        for block in frames.reshape(-1, BLOCK, 2):
            self.call("shell_push", block.tobytes())
        normal, _, energy, moment, power, whole, low, _ = struct.unpack(
            "<8q", self.read(*self.symbols["peer_sums"])
        )
        return {
            "normal_mean": normal / len(frames),
            "normal_std": (4 * energy / len(frames)) ** 0.5,
            "centroid_hz": moment / power * MIDDLE_RATE / FFT,
            "low_share": low / whole,
        }
