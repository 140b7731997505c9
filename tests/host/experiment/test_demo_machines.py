import pytest


@pytest.mark.slow
@pytest.mark.parametrize("process", ["turning", "milling"])
def test_the_demo_runs_on_each_machine_and_a_check_corrects_the_new_lot(cli, tmp_path, process):
    outcome = cli("demo", tmp_path, "--process", process, "--json")
    assert (tmp_path / f"{process}.html").exists() and "grind" not in outcome.err.replace(str(tmp_path), "")
    *inside, outside = (row for row in outcome.rows if row["step"] == "reading")
    assert all(row["low_um"] < row["true_ra_um"] < row["high_um"] for row in inside)
    assert "out_of_range" in outside["flags"]
    first, *checked = (row["ra_um"] / row["true_ra_um"] for row in outcome.rows if row["step"] == "check")
    assert first < 0.92 and checked[-1] > first + 0.05 and checked == pytest.approx([1, 1], abs=0.13)
