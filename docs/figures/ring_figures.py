import numpy as np
import ring
import sympy as sp
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle

NOISE_LEVELS = (1, 0.3, 0.1)
REACH = 1.7
INK = LinearSegmentedColormap.from_list("ink", [to_rgba("C0", 0), to_rgba("C0", 1)])


def posteriors():
    density = sp.lambdify([ring.theta_1, ring.theta_2, ring.gamma], ring.posterior)
    grid = np.meshgrid(*[np.linspace(-REACH, REACH, 300)] * 2)
    figure = Figure(figsize=(6.4, 2.5), layout="constrained")
    panels = figure.subplots(1, len(NOISE_LEVELS), sharey=True)
    for axes, gamma in zip(panels, NOISE_LEVELS):
        axes.imshow(density(*grid, gamma), INK, extent=(-REACH, REACH) * 2, origin="lower")
        axes.add_patch(Circle((0, 0), ring.observed**0.5, fill=False, linestyle="--", lw=0.6))
        axes.plot(*ring.prior_mean, "x", color="C3")
        axes.set(title=rf"$\gamma = {gamma}$", xlabel=r"$\theta_1$", yticks=(-1, 0, 1))
    panels[0].set_ylabel(r"$\theta_2$")
    return figure
