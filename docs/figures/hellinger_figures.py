import euler_method
import hellinger_bounds as decay
import numpy as np
import sympy as sp
import well_posedness
from matplotlib.figure import Figure

import symverify as sv


def constants():
    yield ["Perturbed", sp.Symbol("varphi"), sp.Symbol("c")]
    for name, (_, phi) in well_posedness.perturbations.items():
        yield [name, sp.S(phi), well_posedness.constants[name]]


def distances():
    yield [decay.N, sp.Symbol("D_N")]
    yield from decay.distances.items()


def _axes():
    axes = Figure(figsize=(6.4, 3.6), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _under_bounds(sizes, series):
    """`series` maps a label to its constant c and its distance at each size."""
    axes, sizes = _axes(), np.array(sizes, float)
    for marker, (label, (c, found)) in zip("oxs^", series.items()):
        (bound,) = axes.loglog(sizes, float(c) * sizes, linewidth=1)
        axes.loglog(sizes, np.array(found, float), marker, color=bound.get_color(), label=label)
    axes.set(xlabel=r"$\delta$", ylabel="Hellinger distance")
    axes.legend(frameon=False)
    return axes.figure


def perturbations():
    sizes = [sp.Rational(1, 4**k) for k in range(1, 7)]
    series = {
        name: (c, [well_posedness.distance(name, size) for size in sizes])
        for name, c in well_posedness.constants.items()
    }
    return _under_bounds(sizes, series)


def convergence():
    counts = euler_method.step_counts
    series = {
        rf"$\dot x = {sp.latex(problem.field)}$": (
            problem.c,
            [problem.distance(steps, digits=4) for steps in counts],
        )
        for problem in (decay, euler_method)
    }
    return _under_bounds([1 / steps for steps in counts], series)


def posteriors():
    axes, grid = _axes(), np.linspace(-0.5, 8, 1000)
    densities = {"exact": decay.posterior} | {f"$N = {n}$": decay.approximate(n) for n in (2, 4)}
    for label, density in densities.items():
        Z = float(sv.evidence(density, decay.line, digits=6))
        axes.semilogy(grid, sp.lambdify(decay.theta, density)(grid) / Z, label=label)
    axes.set(xlabel=r"$\theta$", ylabel="density", ylim=(1e-16, 10))
    axes.legend(frameon=False)
    return axes.figure
