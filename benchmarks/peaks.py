"""How often the 95% interval for a peak's place covers it, after the recommendation has chosen the curve."""

import numpy as np
import pandas as pd

import quasireport as qr

RUNS, ROWS, PEAK = 100, 200, 4.0
CURVES = {
    "parabola": lambda x: -((x - PEAK) ** 2) / 4,
    "corner": lambda x: -1.5 * np.abs(x - PEAK),
    "uneven corner": lambda x: np.minimum(3 * (x - PEAK), 0.7 * (PEAK - x)),
    "neither": lambda x: 5 * x * np.exp(-x / PEAK),
}


def main() -> None:
    random = np.random.default_rng(0)
    for name, curve in CURVES.items():
        covered, widths = [], []
        for _ in range(RUNS):
            x = random.uniform(0.5, 10, ROWS)
            data = pd.DataFrame({"x": x, "y": curve(x) + random.normal(size=ROWS)})
            found = qr.assess(qr.compete(data, "y"), quick=True).associations[0]
            for low, high in [*found.turn_intervals.values()][:1]:
                covered.append(low <= PEAK <= high)
                widths.append(high - low)
        print(f"{name}: {sum(covered)} of {len(covered)} intervals cover it, with median width {np.median(widths):.2f}")


if __name__ == "__main__":
    main()
