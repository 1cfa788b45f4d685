"""A validation on new rows at the terminal."""

from quasireport.cli.console import tabulate
from quasireport.cli.text import fixed, significant, tell
from quasireport.monitoring import ExternalValidation
from quasireport.monitoring.promise import COVERAGE

_SHARES = {"squared": "R²", "absolute": "share of error removed", "deviance": "deviance explained"}


def tell_about_rows(validation: ExternalValidation) -> None:
    if removed := validation.sample.rows_read - validation.rows_used:
        tell(f"Removed {removed:,} of {validation.sample.rows_read:,} rows: {validation.new_rows.causes}.")


def show_figures(validation: ExternalValidation) -> None:
    promise = validation.promise
    rows = [
        ("RMSE", significant(promise.rmse), significant(validation.rmse)),
        ("bias (actual − predicted)", "0", significant(validation.bias)),
        (_SHARES[promise.loss], fixed(promise.r2, 3), fixed(validation.explained, 3)),
        ("interval coverage", fixed(COVERAGE, 3), fixed(validation.coverage, 3)),
    ]
    headers = ["", "promised", f"on {validation.rows_used:,} new rows"]
    tabulate(headers, [row for row in rows if row[2] != "–"], text=[0])
