import coin
import numpy as np
import sympy as sp
from matplotlib.figure import Figure

import symverify as sv


def estimates():
    yield ["Tosses", "MLE", "MAP", "Mean"]
    for name, counts in coin.experiments.items():
        yield [name, *(value.body.subs(counts) for value in (coin.mle, coin.mode, coin.mean))]


def densities():
    grid = np.linspace(0, 1, 400)
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, posterior in coin.posteriors.items():
        density = sp.lambdify(coin.theta, posterior / float(sv.evidence(posterior, coin.unit)))
        mode, mean = float(coin.mode.body.subs(coin.experiments[name])), float(coin.means[name])
        (curve,) = axes.plot(grid, density(grid), label=name)
        axes.plot(mode, density(mode), "o", color=curve.get_color(), clip_on=False)
        axes.vlines(mean, 0, density(mean), color=curve.get_color(), linestyle="--", linewidth=1)
    axes.set(xlabel=r"chance of heads $\theta$", ylabel="density", xlim=(0, 1), ylim=(0, None))
    axes.legend(frameon=False, loc="upper left")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
