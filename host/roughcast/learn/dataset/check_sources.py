"""Which of the logged passes a model is to be updated with: those of one machine, as it now runs."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from roughcast.data.names import listing
from roughcast_codegen.errors import InputError

MAX_CHECKS = 20_000  # more would only take longer


def _having(log: pd.DataFrame, column: str, names: Sequence[str]) -> pd.DataFrame:
    known = list(log[column].dropna().unique())
    if missing := [name for name in names if name not in known]:
        raise InputError(f"no pass is of {column} {missing[0]!r}; the logs have {listing(known) or 'none'}")
    return log[log[column].isin(names)] if names else log


def _ran_side_by_side(log: pd.DataFrame) -> bool:
    """Names that only follow one another may be one machine, whose port was renamed."""
    spans = log.groupby("machine")["cut_time"].agg(["min", "max"]).sort_values("min")
    return bool((spans["min"] < spans["max"].cummax().shift()).any())


def chosen_checks(log: pd.DataFrame, machines: Sequence[str], lot: str | None) -> pd.DataFrame:
    """The newest measured passes of these machines and this lot, in order of time."""
    log = _having(_having(log, "machine", machines), "lot", [] if lot is None else [lot])
    checks = log[log["measured_um"].notna()]
    checked = list(checks["machine"].unique())
    if not machines and _ran_side_by_side(log[log["machine"].isin(checked)]):
        raise InputError(f"a model holds for one machine; choose among {listing(checked)} with `machine=`")
    return checks.sort_values("cut_time", kind="stable").tail(MAX_CHECKS)
