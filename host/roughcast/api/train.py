"""All that `train` does: a table in, a model file and its report out."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from roughcast.api.outputs import refuse_to_overwrite
from roughcast.data.recordings import Progress
from roughcast.data.tables import read_table
from roughcast.learn.dataset.build import Dataset, build_dataset
from roughcast.learn.dataset.choices import Choices
from roughcast.learn.fit import fit_model
from roughcast.learn.problem import TrainerOptions
from roughcast.learn.results import Fit
from roughcast.learn.signal_models import fit_stand_ins
from roughcast.report.model_page import model_page
from roughcast_codegen.errors import InputError
from roughcast_codegen.files import write_atomically
from roughcast_codegen.image import build_image
from roughcast_codegen.model import Model
from roughcast_codegen.model_file import save_model


@dataclass(frozen=True)
class Trained:
    model: Model
    fit: Fit
    dataset: Dataset
    path: Path
    report: Path

    def summary(self) -> dict[str, Any]:
        dataset, fit = self.dataset, self.fit
        score = fit.held_out.score
        return {
            "rows": len(dataset.problem),
            "inputs": [item.name for item in self.model.inputs],
            "held_out_error": score.error,
            "useful": bool(self.model.useful),
            "held_out_error_um": score.error_um,
            "rmse_um": score.rmse_um,
            "r2": score.r2,
            "interval": [float(ratio) for ratio in self.model.interval],
            "coverage": fit.held_out.coverage,
            "forward_error": fit.forward.score.error if fit.forward else None,
            "baselines": {name: held_out.score.error for name, held_out in fit.baselines.items()},
            "repeatability": asdict(dataset.repeatability) if dataset.repeatability else None,
            "kinds": {item.name: item.kind for item in self.model.inputs},
            "target": dataset.target,
            "groups": len(set(dataset.problem.groups.tolist())),
            "grouping": dataset.grouping,
            "left_out_columns": dataset.left_out,
            "left_out_lines": dataset.skipped,
            "outlier_lines": [dataset.lines[row] for row in fit.outliers],
            "simulated": dataset.simulated,
            "model": str(self.path),
            "report": str(self.report),
        }


def train_and_report(
    table: Path,
    output: Path,
    choices: Choices = Choices(),  # noqa: B008
    settings: TrainerOptions = TrainerOptions(),  # noqa: B008
    progress: Progress | None = None,
) -> Trained:
    """The report goes beside `output`, with the suffix .html."""
    rows, advance = read_table(table), progress or (lambda fraction: None)
    refuse_to_overwrite(rows, output)
    if output.suffix.lower() in (".html", ".csv", ".tsv", ".xlsx"):
        raise InputError(f"a model file is JSON; give -o a name such as {output.stem}.json")
    report = output.with_name(f"{output.name.removesuffix('.json')}.html")
    refuse_to_overwrite(rows, report)
    reading = 0.3 if rows.find("recording") else 0.0
    dataset = build_dataset(rows, choices, lambda fraction: advance(reading * fraction))
    fit = fit_model(dataset.problem, settings, lambda fraction: advance(reading + (0.9 - reading) * fraction))
    model = _finished(fit, dataset)
    build_image(model)  # refuses now what no board could load
    page = model_page(model, fit, dataset)
    save_model(model, output)
    write_atomically(report, page)
    advance(1.0)
    return Trained(model, fit, dataset, output, report)


def _finished(fit: Fit, dataset: Dataset) -> Model:
    model = fit.model
    inputs = (
        replace(item, kind="parameter") if item.name in dataset.unmarked else item for item in model.inputs
    )
    training = {
        **model.training,
        "groups": dataset.grouping,
        "simulated": dataset.simulated,
        "stand_ins": fit_stand_ins(model.inputs, dataset.problem.values),
    }
    return replace(model, inputs=tuple(inputs), chain=dataset.chain, training=training)
