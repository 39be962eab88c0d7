import numpy as np
from disease import f, numbers, p, posterior, s
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import symverify as sv


def against_prevalence():
    ill = np.vectorize(sv.lambdify([p, s, f], posterior))
    prevalence, sensitivity, false_positives = (float(numbers[name]) for name in (p, s, f))
    grid = np.geomspace(1e-4, 0.5, 200)
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for rate in false_positives * np.array([0.1, 1, 10]):
        axes.semilogx(grid, ill(grid, sensitivity, rate), label=f"{rate:.1%}")
    answer = float(ill(prevalence, sensitivity, false_positives))
    axes.plot(prevalence, answer, "ko")
    axes.annotate(f"{answer:.1%}", (prevalence, answer), (8, -8), textcoords="offset points")
    axes.set(xlabel="prevalence $p$", ylabel="ill, given a positive test", ylim=(0, 1))
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(title="false positives $f$", frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
