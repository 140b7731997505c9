"""`roughcast.train`: a table in, a model and its report out."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

from roughcast.api.outputs import refuse_to_overwrite
from roughcast.data.recordings import Progress
from roughcast.data.tables import Table, read_table
from roughcast.learn.dataset.build import Dataset, build_dataset
from roughcast.learn.dataset.choices import Choices, Names
from roughcast.learn.fit import fit_model
from roughcast.learn.problem import TrainerOptions
from roughcast.learn.results import Fit
from roughcast.learn.signal_models import fit_stand_ins
from roughcast_codegen.errors import InputError
from roughcast_codegen.files import write_atomically
from roughcast_codegen.image import build_image
from roughcast_codegen.model import Model
from roughcast_codegen.model_file import save_model

_READING_SHARE = 0.3  # of the progress bar, for reading the recordings of a run sheet
_TRAINING_DONE = 0.9  # the rest of the bar is for the report


@dataclass(frozen=True)
class Trained:
    """A model with the evidence for it. Errors are fractions: the mean of |predicted / measured - 1|.

    The fields from `rows` on are the keys of `roughcast train --json`. A notebook shows the report.
    """

    model: Model = field(repr=False)
    fit: Fit = field(repr=False)
    dataset: Dataset = field(repr=False)
    path: Path | None = field(repr=False)  # of the model file, if one was written
    report: Path | None = field(repr=False)

    rows: int
    inputs: list[str]
    held_out_error: float
    useful: bool
    held_out_error_um: float
    rmse_um: float
    r2: float
    interval: list[float]
    coverage: float
    forward_error: float | None
    baselines: dict[str, float]
    repeatability: dict[str, float] | None
    kinds: dict[str, str]
    target: list[str]
    groups: int
    grouping: str
    left_out_columns: dict[str, str]
    left_out_lines: dict[int, str]
    outlier_lines: list[int]
    simulated: bool

    def summary(self) -> dict[str, Any]:
        """What `--json` prints. There, `model` is the path of the model file."""
        figures = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        return figures | {"model": self.path and str(self.path), "report": self.report and str(self.report)}

    @cached_property
    def html(self) -> str:
        """The report, as a page that needs no other file."""
        from roughcast.report.model_page import model_page  # Matplotlib is slow to import

        return model_page(self.model, self.fit, self.dataset)

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{escape(self.html)}" width="100%" height="700" style="border: 0"></iframe>'


def train(
    table: Path | str,
    output: Path | str | None = None,
    *,
    target: Names = None,
    inputs: Names = None,
    simulated: bool = False,
    progress: Progress | None = None,
) -> Trained:
    """Train a model on a table or a run sheet."""
    choices = Choices(target, inputs, simulated=simulated)
    return train_and_report(Path(table), Path(output) if output else None, choices, progress=progress)


def train_and_report(
    table: Path,
    output: Path | None,
    choices: Choices = Choices(),  # noqa: B008
    options: TrainerOptions = TrainerOptions(),  # noqa: B008
    progress: Progress | None = None,
) -> Trained:
    rows, advance = read_table(table), progress or (lambda fraction: None)
    report = _report_path(rows, output) if output else None
    reading = _READING_SHARE if rows.find("recording") else 0.0
    dataset = build_dataset(rows, choices, lambda done: advance(reading * done))
    fit = fit_model(
        dataset.problem, options, lambda done: advance(reading + (_TRAINING_DONE - reading) * done)
    )
    model = _finished(fit, dataset)
    build_image(model)  # refuses now what no board could load
    trained = _result(model, fit, dataset, output, report)
    if output and report:
        page = trained.html
        save_model(model, output)
        write_atomically(report, page)
    advance(1.0)
    return trained


def _report_path(table: Table, output: Path) -> Path:
    """Beside the model file. Neither may take the place of a file that is read."""
    refuse_to_overwrite(table, output)
    if output.suffix.lower() in (".html", ".csv", ".tsv", ".xlsx", ".xls", ".ods"):
        raise InputError(f"a model file is JSON; give the output a name such as {output.stem}.json")
    report = output.with_name(f"{output.name.removesuffix('.json')}.html")
    refuse_to_overwrite(table, report)
    return report


def _result(model: Model, fit: Fit, dataset: Dataset, path: Path | None, report: Path | None) -> Trained:
    score = fit.held_out.score
    return Trained(
        model, fit, dataset, path, report,
        rows=len(dataset.problem),
        inputs=[item.name for item in model.inputs],
        held_out_error=score.error,
        useful=bool(model.useful),
        held_out_error_um=score.error_um,
        rmse_um=score.rmse_um,
        r2=score.r2,
        interval=[float(ratio) for ratio in model.interval],
        coverage=fit.held_out.coverage,
        forward_error=fit.forward.score.error if fit.forward else None,
        baselines={name: held_out.score.error for name, held_out in fit.baselines.items()},
        repeatability=asdict(dataset.repeatability) if dataset.repeatability else None,
        kinds={item.name: item.kind for item in model.inputs},
        target=dataset.target,
        groups=len(set(dataset.problem.groups.tolist())),
        grouping=dataset.grouping,
        left_out_columns=dataset.left_out,
        left_out_lines=dataset.skipped,
        outlier_lines=[dataset.lines[row] for row in fit.outliers],
        simulated=dataset.simulated,
    )  # fmt: skip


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
