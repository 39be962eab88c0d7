import limits
import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from posterior import G, Sigma_0, Sigma_eta, covariances, r_0, y

import symverify as sv

ARGUMENTS = [G, Sigma_0, Sigma_eta, r_0, y]
PRIOR_MEAN, PRIOR_COVARIANCE = np.zeros(2), np.array([[1.0, 0.3], [0.3, 0.7]])
NOISE_LEVELS = (3, 1, 0.3, 0.1)


def _ellipse(mean, covariance):
    """One standard deviation. The covariance may be singular."""
    variances, directions = np.linalg.eigh(covariance)
    angle = np.linspace(0, 2 * np.pi, 200)
    radii = directions * np.sqrt(variances.clip(0))
    return np.reshape(mean, (2, 1)) + radii @ [np.cos(angle), np.sin(angle)]


def _collapse(matrix, data, limit_mean, assume):
    values = [matrix, PRIOR_COVARIANCE, np.eye(len(data)), PRIOR_MEAN, data]
    posterior = sv.lambdify(
        [*ARGUMENTS, limits.gamma], (limits.m_gamma, limits.C_gamma), assume=covariances
    )
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(*_ellipse(PRIOR_MEAN, PRIOR_COVARIANCE), ":", color="grey", label="prior")
    for gamma, shade in zip(NOISE_LEVELS, np.linspace(0.4, 0.95, len(NOISE_LEVELS))):
        outline = _ellipse(*posterior(*values, gamma))
        axes.plot(*outline, color=colormaps["Blues"](shade), label=rf"$\gamma = {gamma}$")
    mean = np.ravel(sv.lambdify(ARGUMENTS, limit_mean, assume=assume)(*values))
    axes.plot(*mean, "o", color="C3", markersize=4, label="$m^+$", zorder=3)
    axes.set(xlabel=r"$\theta_1$", ylabel=r"$\theta_2$", aspect="equal")
    axes.spines[["top", "right"]].set_visible(False)
    return axes, values, mean


def _finished(axes):
    axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return axes.figure


def tall():
    matrix, data = np.array([[1.0, 0.2], [0.3, 1.0], [1.0, -0.6]]), np.array([2.2, 1.5, 1.3])
    return _finished(_collapse(matrix, data, limits.m_tall, limits.tall)[0])


def wide():
    matrix, data = np.array([[1.0, 0.6]]), np.array([2.4])
    axes, values, mean = _collapse(matrix, data, limits.m_wide, limits.wide)
    covariance = sv.lambdify(ARGUMENTS, limits.C_wide, assume=limits.wide)(*values)
    axes.plot(*_ellipse(mean, covariance), color="C3", label="$C^+$")
    return _finished(axes)
