from functools import cache

import numpy as np
from limits import gamma
from matplotlib.figure import Figure
from posterior import C_gain, C_post, G, Sigma_0, Sigma_eta, covariances, m_gain, m_post, r_0, y

import symverify as sv

NOISE_LEVELS = 10.0 ** -np.arange(0, 11, 2)
FORMS = {"mean": (m_post, m_gain), "covariance": (C_post, C_gain)}


def _covariance(rng, size):
    """With eigenvalues from 1 down to 0.1."""
    half = np.linalg.qr(rng.normal(size=(size, size)))[0] * np.geomspace(1, 0.1, size) ** 0.5
    return half @ half.T


@cache
def _report(result, m, n):
    rng = np.random.default_rng(0)
    values = {
        G: rng.normal(size=(m, n)) / n**0.5,
        Sigma_0: _covariance(rng, n),
        Sigma_eta: _covariance(rng, m),
        r_0: rng.normal(size=n),
        y: rng.normal(size=m),
    }
    scaled = (form.subs(Sigma_eta, gamma**2 * Sigma_eta) for form in FORMS[result])
    forms = dict(zip(["parameter space", "data space"], scaled))
    return sv.stability_report(values, forms, gamma, NOISE_LEVELS, covariances)


def _figure(m, n):
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, result in zip((left, right), FORMS):
        _report(result, m, n).plot(axes)
        axes.set(title=result, xlabel="γ", ylim=(1e-17, 1e8))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*_taken_legend(left), loc="outside lower center", ncols=3, frameon=False)
    right.get_legend().remove()
    right.set_ylabel("")
    return figure


def _taken_legend(axes):
    legend = axes.get_legend()
    legend.remove()
    return legend.legend_handles, [label.get_text() for label in legend.get_texts()]


def tall():
    return _figure(30, 10)


def wide():
    return _figure(10, 30)


def square():
    return _figure(15, 15)


def tall_table():
    header, *rows = _report("covariance", 30, 10).table()
    return [[cell.replace("gamma", "γ") for cell in header], *rows]
