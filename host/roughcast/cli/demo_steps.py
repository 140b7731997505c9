"""The demo's steps. Each shows the command that repeats it."""

from collections.abc import Mapping
from importlib.resources import files
from itertools import count
from pathlib import Path
from textwrap import fill

from roughcast.cli.output import note, print_json, progress, say
from roughcast.core.reading import format_ra
from roughcast.data.passes import find_passes
from roughcast.data.recordings import open_recording
from roughcast.device.client import Board
from roughcast.device.simulator import SimulatedBoard
from roughcast.experiment.campaign import write_campaign
from roughcast.processes.grinder import PARAMETERS
from roughcast_codegen.files import write_atomically
from roughcast_codegen.model import Model
from roughcast_codegen.targets import c, pico

SPEED = 8  # times real time
RA_MAX_UM = 1.2
# SetOption that the campaign never ran, all but the last inside its range.
LIVE_SETTINGS = (
    (4000, 150, 60),
    (3000, 200, 80),
    (2000, 300, 100),
    (1200, 300, 120),
    (700, 450, 140),
    (2000, 200, 300),
)


def _unused_folder(directory: Path) -> Path:
    """Nothing that is already there is replaced."""
    if not (directory.exists() and any(directory.iterdir())):
        return directory
    return next(folder for number in count(2) if not (folder := directory / f"run-{number}").exists())


class Demo:
    def __init__(self, directory: Path, json: bool) -> None:
        self._folder, self._json = _unused_folder(directory), json
        self._tell = note if json else say
        self._steps = count(1)
        self._script: list[str] = []

    def run(self) -> None:
        sheet = self._simulate_campaign()
        self._extract_features(sheet)
        model = self._train(sheet, "Train on all 27 recordings")
        self._generate(model)
        self._read_live(model)
        self._train_on_milling()
        write_atomically(self._folder / "steps.txt", "\n".join(self._script) + "\n")
        self._tell(f"\nThe files are in {self._folder}; steps.txt has the commands above, to run there.")
        self._tell(f"Open {self._folder / 'grinding.html'} for the model's report.")

    def _step(self, title: str, *commands: str) -> None:
        lines = [f"roughcast {command}" for command in commands]
        self._script += [f"# {title}", *lines]
        self._tell("\n".join([f"\n{next(self._steps)}. {title}", *(f"   $ {line}" for line in lines)]))

    def _result(self, text: str, record: Mapping[str, object]) -> None:
        self._tell("\n".join(f"   {line}" for line in text.splitlines()))
        if self._json:
            print_json(record)

    def _simulate_campaign(self) -> Path:
        self._step("Simulate the grinding paper's 3x3x3 campaign")
        with progress("Grinding") as advance:
            sheet = write_campaign(self._folder, progress=advance)
        record = {"step": "campaign", "sheet": str(sheet), "simulated": True}
        self._result(f"Simulated force recordings and Ra: {sheet}", record)
        return sheet

    def _extract_features(self, sheet: Path) -> None:
        path = min(self._folder.glob(f"{sheet.stem}-recordings/*"))
        self._step("Extract the features of a pass", f"features {path.relative_to(self._folder).as_posix()}")
        [found] = find_passes(open_recording(path))
        values = [f"{name} {value:.3g}" for name, value in found.features.items()]
        record = {"step": "features", "features": found.features, "simulated": True}
        self._result(f"{', '.join(values[:4])},\n{', '.join(values[4:])}", record)

    def _train(self, table: Path, title: str) -> Model:
        path = table.with_suffix(".json")
        self._step(title, f"train {table.name} -o {path.name}")
        with progress("Training") as advance:
            from roughcast.api.train import train_and_report
            from roughcast.report import account

            trained = train_and_report(table, path, progress=advance)
        lines = (account.verdict(trained.fit), *account.findings(trained.fit, trained.dataset))
        self._result("\n".join(fill(line, 100) for line in lines), {"step": "train", **trained.summary()})
        return trained.model

    def _generate(self, model: Model) -> None:
        targets = {"c": c, "pico": pico}
        self._step(
            "Generate C for your own firmware, and a UF2 for a Raspberry Pi Pico",
            *(f"generate grinding.json --target {name} -o {name}" for name in targets),
        )
        folders = [str(self._folder / name) for name in targets]
        for target, folder in zip(targets.values(), folders, strict=True):
            target.generate(model, Path(folder), None, None)
        self._result(f"Wrote {' and '.join(folders)}", {"step": "generate", "folders": folders})

    def _read_live(self, model: Model) -> None:
        jobs = [dict(zip(PARAMETERS, values, strict=True)) for values in LIVE_SETTINGS]
        example = " ".join(f"--set {name}={value}" for name, value in jobs[0].items())
        self._step(
            f"Read Ra from a simulated board's serial port, at new settings, with a limit of {RA_MAX_UM} um",
            "simulate grinding.json --listen 127.0.0.1:7777 &",
            f"monitor socket://127.0.0.1:7777 {example} --set ra_max={RA_MAX_UM} --count 3",
        )
        self._tell("   wheel rpm  mm/min  depth um   true Ra   read Ra   90 % interval    verdict")
        simulator = SimulatedBoard(model, speed=SPEED, listen="127.0.0.1:0", seed=1, held=True)
        with simulator, Board(simulator.port, timeout=30) as board:
            for job in jobs:
                board.set(job | {"ra_max": RA_MAX_UM})
                true_ra = simulator.grind(job)["true_ra_um"]
                reading = next(board.readings())
                true, read, low, high = map(
                    format_ra, (true_ra, reading.ra_um, reading.low_um, reading.high_um)
                )
                self._result(
                    "{:9}{:8}{:10}".format(*job.values())
                    + f"{true:>10}{read:>10}{low:>8} to {high:<8}{reading.verdict} {' '.join(reading.flags)}",
                    {"step": "reading", **reading.to_json(), "true_ra_um": true_ra, "simulated": True},
                )

    def _train_on_milling(self) -> None:
        table = self._folder / "end-milling.csv"
        write_atomically(table, files("roughcast.data").joinpath(table.name).read_bytes())
        self._train(table, "Train on real data: all 54 runs of the milling paper (Appl. Sci. 12(1), 393)")
