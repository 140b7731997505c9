import csv
import re
import shlex
import subprocess

from support import ROOT, command_line

PAGE = ROOT / "docs" / "tutorial.md"


def test_the_tutorial_works_as_written(cli, tmp_path, monkeypatch):
    """Only the port's number differs: the page's may be in use."""
    lines = re.findall(r"```sh\n(.*?)\n```", PAGE.read_text("utf-8"), re.DOTALL)
    (_, *simulate), *rest = (shlex.split(line.replace("\\\n", "")) for line in lines)
    address = simulate[simulate.index("--listen") + 1]
    simulate[simulate.index(address)] = "127.0.0.1:0"
    steps = ["check", "calibrate", "plan", "record", "record", "train", "flash", "monitor"]
    assert [words[:2] for words in rest] == [["roughcast", step] for step in steps]

    monkeypatch.chdir(tmp_path)
    with subprocess.Popen(command_line(*simulate), stdout=subprocess.PIPE, text=True) as simulator:
        try:
            port = simulator.stdout.readline().strip()
            for _, *words in rest:
                outcome = cli(*(port if word == f"socket://{address}" else word for word in words))
                assert outcome.status == 0 and "REJECTED" not in outcome.err, outcome.err
        finally:
            simulator.terminate()

    assert "simulated" in (tmp_path / "model.html").read_text("utf-8").lower()
    with (tmp_path / "runs.csv").open() as sheet, (tmp_path / "shift.csv").open(encoding="utf-8-sig") as log:
        runs, readings = list(csv.DictReader(sheet)), list(csv.DictReader(log))
    centre = [float(run["Ra_um"]) for run in runs if list(run.values())[1:4] == ["2000", "200", "100"]]
    given = [float(reading["ra_um"]) for reading in readings if reading["ra_um"]]
    assert len(runs) == 30 and len(given) >= 4
    assert all(0.75 * min(centre) < ra < 1.4 * max(centre) for ra in given)
    assert {"ok", "measure"} >= {reading["verdict"] for reading in readings if reading["ra_um"]}
