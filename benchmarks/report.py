"""The time and memory of `roughcast report` on a long log of made-up passes, in each format.

python benchmarks/report.py [--passes 1000000] [--keep FOLDER]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from roughcast.cli.output import print_json
from roughcast.core.reading import Reading
from roughcast.production.log import Log
from roughcast.production.state import CheckEntry, Entry, PassEntry, timestamp

START_S, CYCLE_S = 1.8e9, 20.0  # in January 2027
REPEATS = 40
RECIPES = (("PN-4711", 0.8), ("PN-0815", 1.6))  # with their limits in micrometres
PASSES_PER_DRESSING, PASSES_PER_LOT, PASSES_PER_RECIPE = 25, 400, 1200  # of all three machines
FEATURES = {"normal_mean": 12.7269, "tangential_mean": 4.5642, "normal_rms": 12.7358, "centroid_hz": 75.247}
FEATURES |= {"band_share": 0.069443, "low_share": 0.591331}
PARAMETERS: dict[str, float | str] = {
    "wheel_speed_rpm": 2000.0,
    "work_speed_mm_min": 200.0,
    "depth_um": 100.0,
}


def made_up_entries(passes: int) -> Iterator[Entry]:
    """Three machines in turn, with wear between dressings. Most parts near the limit get a check."""
    random = np.random.default_rng(0)
    for index in range(passes):
        machine, number = f"Grinder {index % 3 + 1}", index // 3 + 1
        recipe, limit = RECIPES[index // PASSES_PER_RECIPE % len(RECIPES)]
        wear = number % PASSES_PER_DRESSING
        ra = round(limit * (0.66 + 0.008 * wear) * random.lognormal(0, 0.04), 5)
        low, high = round(ra / 1.13, 5), round(ra * 1.13, 5)
        verdict = "ok" if high <= limit else "measure" if low <= limit else "high"
        reading = Reading(
            number, True, number * CYCLE_S, number * CYCLE_S + 4, ra, low, high, verdict, (), PARAMETERS,
            FEATURES, "904a57b0", f"P-{index}", wear + 1, None, limit, "3ca9285b", recipe=recipe,
            lot=f"L{index // PASSES_PER_LOT}",
        )  # fmt: skip
        boot, cut = f"0000c0d{index % 3}", timestamp(START_S + index * CYCLE_S)
        yield PassEntry(reading, boot, time=cut, machine=machine, simulated=True)
        if random.random() < (0.9 if verdict == "measure" else 0.03):
            measured = round(ra * random.lognormal(0.02, 0.07), 3)
            yield CheckEntry(boot, number, measured, ra, True, reading.part, cut, machine)


def write_log(path: Path, passes: int) -> None:
    """To save time, writes a part of it, and repeats that in later years under other boot ids."""
    with closing(Log(path)) as log:
        for entry in made_up_entries(passes // REPEATS):
            log.publish(entry)
    lines = path.read_bytes().split(b"\n", 1)[1] if path.suffix == ".csv" else path.read_bytes()
    with path.open("ab") as stream:
        for repeat in range(1, REPEATS):
            stream.write(
                lines.replace(b"2027-", b"%d-" % (2027 + repeat)).replace(b"0000c0d", b"%04dc0d" % repeat)
            )


def measure(log: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "roughcast", "report", str(log), "-o", f"{log}.html"]
    started, peak, cpu_s = time.perf_counter(), 0, 0.0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            peak, cpu_s = max(peak, run.memory_info().rss), sum(run.cpu_times()[:2])
            time.sleep(0.02)
    if run.returncode:
        raise SystemExit("report failed")
    return {"wall_s": round(time.perf_counter() - started, 1), "cpu_s": round(cpu_s, 1), "mb": peak // 10**6}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--passes", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="keep the logs here, and use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("csv", "jsonl"):
            path = (options.keep or Path(folder)) / f"{options.passes}.{suffix}"
            if not path.exists():
                write_log(path, options.passes)
            print_json({"format": suffix, "file_mb": path.stat().st_size // 10**6} | measure(path))


if __name__ == "__main__":
    main()
