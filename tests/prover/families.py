"""Claims that the tests and the benchmark share. Each function returns (statement, hypotheses)."""

import sympy as sp

import symverify as sv

m, n = sp.symbols("m n", integer=True, positive=True)
M, unit = sp.MatrixSymbol, sp.Identity(n)


def woodbury():
    A, C, U, V = M("A", n, n), M("C", m, m), M("U", n, m), M("V", m, n)
    Ai = sv.inv(A)
    right = Ai - Ai * U * sv.inv(sv.inv(C) + V * Ai * U) * V * Ai
    return sv.equal(sv.inv(A + U * C * V), right), [sv.invertible(A), sv.invertible(C)]


def _posterior():
    G, S, R = M("G", m, n), M("S", n, n), M("R", m, m)
    covariance = sv.inv(G.T * sv.inv(R) * G + sv.inv(S))
    return G, S, R, covariance, S * G.T * sv.inv(G * S * G.T + R)


def posterior_cov():
    G, S, R, covariance, gain = _posterior()
    return sv.equal(covariance, S - gain * G * S), [sv.spd(S), sv.spd(R)]


def posterior_mean():
    G, S, R, covariance, gain = _posterior()
    y, r = M("y", m, 1), M("r", n, 1)
    mean = covariance * (G.T * sv.inv(R) * y + sv.inv(S) * r)
    return sv.equal(mean, r - gain * (G * r - y)), [sv.spd(S), sv.spd(R)]


def model(i):
    return M(f"F_{i}", n, n), M(f"Q_{i}", n, n), M(f"H_{i}", m, n), M(f"R_{i}", m, m)


def gain(name, P, H, R):
    return sv.let(name, P * H.T * sv.inv(H * P * H.T + R))


def update(i, P, H, R):
    return sv.let(f"P_{i}", P - gain(f"K_{i}", P, H, R) * H * P)


def kalman(steps, declare=sv.invertible):
    """Updates one at a time, against the batch posterior."""
    P = M("P_0", n, n)
    information, assume = [sv.inv(P)], [declare(P)]
    for i in range(1, steps + 1):
        _, _, H, R = model(i)
        P = update(i, P, H, R)
        information.append(H.T * sv.inv(R) * H)
        assume.append(declare(R))
    return sv.equal(P, sv.inv(sp.MatAdd(*information))), assume


def filter_(steps, declare=sv.invertible):
    """The covariance form of the filter, against the information form."""
    P = J = M("P_0", n, n)
    assume = []
    for i in range(1, steps + 1):
        F, Q, H, R = model(i)
        P = update(i, sv.let(f"M_{i}", F * P * F.T + Q), H, R)
        J = sv.let(f"J_{i}", sv.inv(sv.inv(F * J * F.T + Q) + H.T * sv.inv(R) * H))
        assume.append(declare(R))
    return sv.equal(P, J), assume


def joseph(steps):
    """The short update, against Joseph's."""
    P = J = M("P_0", n, n)
    for i in range(1, steps + 1):
        F, Q, H, R = model(i)
        P = update(i, sv.let(f"M_{i}", F * P * F.T + Q), H, R)
        N = sv.let(f"N_{i}", F * J * F.T + Q)
        L = gain(f"L_{i}", N, H, R)
        J = sv.let(f"J_{i}", (unit - L * H) * N * (unit - L * H).T + L * R * L.T)
    return sv.equal(P, J), []
