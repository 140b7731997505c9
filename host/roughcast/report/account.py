"""What training found, in sentences. The terminal and the report say the same."""

from roughcast.learn.dataset.build import Dataset, by_reason, name_lines
from roughcast.learn.results import Fit
from roughcast_codegen.model import Input

_MAX_OUTLIERS = 10
_CLEARLY_BETTER = 0.9  # of another model's error
_KINDS = {"parameter": "Parameters", "category": "Categories", "feature": "Features", "signal": "Measured"}


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f} %"


def _described(item: Input, constant: bool, value: float) -> str:
    if item.levels:
        return f"{item.name} ({', '.join(item.levels)})"
    if constant:
        return f"{item.name} (always {value:g})"
    return f"{item.name} (as {item.feature})" if item.feature not in (None, item.name) else item.name


def reading_of(dataset: Dataset) -> list[tuple[str, str]]:
    """How the table was read, as headed lines."""
    problem, repeats = dataset.problem, dataset.repeatability
    pooled = f", each the mean of its readings ({repeats.readings} in all)" if repeats else ""
    lines = [
        ("Passes", f"{len(problem)}{' (simulated)' * dataset.simulated}{pooled}"),
        ("Target", ", ".join(dataset.target)),
    ]
    for kind, heading in _KINDS.items():
        described = [
            _described(item, values.min() == values.max(), values[0])
            for item, values in zip(problem.inputs, problem.values.T, strict=True)
            if item.kind == kind
        ]
        lines += [(heading, ", ".join(described))] if described else []
    lines += [
        ("Left out", f"{', '.join(names)}: {why}") for why, names in by_reason(dataset.left_out).items()
    ]
    lines += [
        ("Left out", f"{name_lines(names)}: {why}") for why, names in by_reason(dataset.skipped).items()
    ]
    return lines


def validation_of(dataset: Dataset) -> list[tuple[str, str]]:
    return [("Held out in", dataset.grouping), ("Run order", dataset.ordering)]


def verdict(fit: Fit) -> str:
    error, mean = fit.held_out.score, fit.baselines["mean"].score
    if not fit.model.useful:
        chance = ", beyond what chance could give" if error.error < mean.error else ""
        return (
            f"This model is no better than the mean Ra{chance}: its held-out error is "
            f"{percent(error.error)}, against {percent(mean.error)} for the mean. "
            "Its readings will never be judged ok."
        )
    return (
        f"On passes that it was not trained on, the model is off by {percent(error.error)} "
        f"({error.error_um:.3g} µm) on average, against {percent(mean.error)} for the mean Ra."
    )


def interval(fit: Fit) -> str:
    low, high = (100 * (ratio - 1) for ratio in fit.model.interval)
    return (
        f"The 90 % interval runs from {low:+.0f} % to {high:+.0f} % of the estimate. "
        f"In validation, {100 * fit.held_out.coverage:.0f} % of the passes fell inside."
    )


def forward(fit: Fit) -> str:
    if fit.forward is None:
        return ""
    widened = ", and the interval was widened to suit" if fit.forward_widened else ""
    return (
        f"Later passes, predicted from earlier ones, were off by {percent(fit.forward.score.error)}{widened}."
    )


def sensor(fit: Fit) -> str:
    if "parameters alone" not in fit.baselines:
        return ""
    with_it, without = fit.held_out.score.error, fit.baselines["parameters alone"].score.error
    if with_it < _CLEARLY_BETTER * without:
        return f"The sensor helps: from the parameters alone the error is {percent(without)}."
    return (
        f"The sensor does not clearly help here: from the parameters alone the error is {percent(without)}."
    )


def repeatability(dataset: Dataset) -> str:
    if not (repeats := dataset.repeatability):
        return ""
    return (
        f"The profilometer's repeatability on one surface is {repeats.deviation_um:.2g} µm "
        f"({percent(repeats.relative)}, one deviation), which alone accounts for an error of about "
        f"{percent(repeats.floor)}."
    )


def outliers(fit: Fit, dataset: Dataset) -> str:
    if not len(fit.outliers):
        return ""
    named = [
        f"{dataset.names[row]} has Ra {dataset.problem.ra[row]:.4g} µm where "
        f"{fit.held_out.predicted[row]:.3g} is expected"
        for row in fit.outliers[:_MAX_OUTLIERS]
    ]
    more = f"; and {len(fit.outliers) - len(named)} more" if len(fit.outliers) > len(named) else ""
    heading, them = ("Outlier", "it") if len(fit.outliers) == 1 else ("Outliers", "them")
    return (
        f"{heading}: {'; '.join(named)}{more}. The network is not trained on {them}, but the held-out "
        f"figures count {them}: "
        f"the error would otherwise be {percent(fit.held_out.score_without_outliers.error)}."
    )


def findings(fit: Fit, dataset: Dataset) -> list[str]:
    """All that follows the verdict."""
    sentences = (interval(fit), forward(fit), sensor(fit), repeatability(dataset), outliers(fit, dataset))
    return [sentence for sentence in sentences if sentence]
