"""How soon `monitor` is watching, and its memory over many readings from the simulator, with log and page.

python benchmarks/monitor.py [--readings 100000]
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from roughcast.cli.output import print_json
from roughcast.data.capture import Counts
from roughcast.device.simulator import SimulatedBoard
from roughcast.processes.grinder import Grinder
from roughcast_codegen.model import Input, Model, Network, Novelty

RATE = 4000  # the cheapest to simulate
MODEL = Model(
    inputs=(Input("normal_mean", "feature", "N", "normal_mean", trained=(1, 200), valid=(1, 200), scale=50),),
    network=Network((), (), (), (1.0,), 0.0, "linear", 0.3, 1.0),
    interval=(0.9, 1.1),
    novelty=Novelty((0.0,), ((1.0,),), 10.0),
    ra_range=(0.3, 4.3),
)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--readings", type=int, default=100_000)
    readings = parser.parse_args().readings
    grinder = Grinder(seed=0, rate=RATE, channels=1)
    recording = Counts(RATE, grinder.calibration, grinder.grind({"work_speed_mm_min": 500}).frames)
    with (
        tempfile.TemporaryDirectory() as folder,
        SimulatedBoard(MODEL, [recording], speed=math.inf, held=True) as board,
    ):
        log = Path(folder) / "log.csv"
        command = [sys.executable, "-m", "roughcast", "monitor", board.port, "--json", "--log", str(log)]
        started = time.perf_counter()
        with subprocess.Popen(
            [*command, "--web-listen", ":0"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as run:
            assert run.stdout and run.stderr
            next(line for line in run.stderr if line.startswith(b"Watching"))
            result = {"start_s": round(time.perf_counter() - started, 3)}
            board.run()
            for number in range(1, readings + 1):
                if json.loads(run.stdout.readline())["pass"] != number:
                    raise SystemExit(f"pass {number} is missing")
                if number in (readings // 100, readings // 10, readings):
                    result[f"mb_at_{number}"] = round(psutil.Process(run.pid).memory_info().rss / 1e6, 1)
            run.kill()
    print_json(result)


if __name__ == "__main__":
    main()
