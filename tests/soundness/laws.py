"""The grammar of random claims, in the language of the corpus.

A form is an expression with holes, or several joined by " = " that agree wherever they are defined.
"""

HOLES = (
    "A B: a,a; D: b,b; X Y: a,b; U V: b,a; K: a,c; L: c,b; x y: a,1; w: b,1; S: a,a symmetric;"
    "N H: a,a psd; M: b,b psd; P Q: a,a spd; O: b,b spd; J F: a,a invertible;"
    "W: a,a orthogonal; G C: a,a diagonal; u v: real; p q: positive"
)
# Each becomes a letter that occurs nowhere else, so that it can be bound.
BOUND = "z: a,1; Xi: a,b; t: real"

FORMS = {
    "oblong": [
        "X + Y = Y + X", "X - Y", "K*L = (L.T*K.T).T", "U.T", "u*X", "A*X", "X*D", "pinv(U)",
        "had(X, Y) = had(Y, X)", "x*w.T = kron(x, w.T) = kron(w.T, x)", "X = X*pinv(X)*X",
        "pinv(U) = pinv(U.T*U)*U.T = U.T*pinv(U*U.T) = pinv(U.T).T", "Z(a, b) = 0*X = X - X",
        "pinv(U) = inv(U.T*U)*U.T", "pinv(p*U) = pinv(U)/p", "pinv(U*W) = W.T*pinv(U)",
        "inv(I(a) + X*U)*X = X*inv(I(b) + U*X)", "A*(X + Y) = A*X + A*Y", "X = inv(A)*A*X",
        "inv(inv(P) + X*inv(O)*X.T)*X*inv(O) = P*X*inv(O + X.T*P*X)",
        "had(G*X, Y) = G*had(X, Y)", "x*y.T*X*w*w.T = s(y.T*X*w)*x*w.T",
        "block([[A, K]])*block([[X], [L]]) = A*X + K*L", "X = R(u, u)*X",
        "grad(tr(U*Xi), Xi) = U.T", "grad(tr(Xi.T*A*Xi*D), Xi) = A*Xi*D + A.T*Xi*D.T",
        "diff((A + t*B)*(X + t*Y), t) = B*X + A*Y + 2*t*B*Y",
        "limit(inv(P + t*A)*X, t, 0) = inv(P)*X", "limit((t*X + Y)/(t + u), t, oo) = X",
        "limit(inv(U.T*U + t*I(a))*U.T, t, 0) = pinv(U)", "E(z*z.T*X, z, x, N) = (N + x*x.T)*X",
    ],
    "square": [
        "S", "N", "P", "J", "W", "G", "inv(A)", "A**2 = A*A", "X*U", "I(a) + A",
        "inv(A*B) = inv(B)*inv(A)", "inv(A) = pinv(A) = inv(A.T).T", "inv(u*A) = inv(A)/u",
        "inv(A) - inv(B) = inv(A)*(B - A)*inv(B)", "A**b*A = A**(b + 1)", "S = S.T",
        "inv(A + X*U) = inv(A) - inv(A)*X*inv(I(b) + U*inv(A)*X)*U*inv(A)",
        "inv(A + x*y.T) = inv(A) - inv(A)*x*y.T*inv(A)/(1 + s(y.T*inv(A)*x))",
        "sqrtm(N)*sqrtm(N) = N = sqrtm(N*N)", "sqrtm(u**2*N) = Abs(u)*sqrtm(N)", "G*C = C*G",
        "sqrtm(W*N*W.T) = W*sqrtm(N)*W.T", "inv(sqrtm(P)) = sqrtm(inv(P))", "W.T = inv(W)",
        "(u*A)**b = u**b*A**b", "S*pinv(S) = pinv(S)*S", "hess(s(z.T*A*z), z) = A + A.T",
        "diff(inv(A + t*B), t) = -inv(A + t*B)*B*inv(A + t*B)",
        "limit(t*inv(N + t*I(a)), t, 0) = I(a) - N*pinv(N)",
        "limit(t*inv(A + t*J), t, oo) = inv(J)",
    ],
    "symmetric": ["A + A.T", "N - H", "A*S*A.T", "u*S", "G", "pinv(S)", "had(S, N)", "N", "S**b"],
    "psd": [
        "X*X.T", "X*M*X.T", "N + H", "u**2*N", "S**2", "pinv(N)", "sqrtm(N)", "had(N, H)", "P",
        "X*pinv(X)", "I(a) - X*pinv(X)", "x*x.T", "N**b", "P - P*X*inv(X.T*P*X + O)*X.T*P",
    ],
    "spd": ["P + N", "inv(P)", "p*P", "J*P*J.T", "sqrtm(P)", "I(a)", "had(P, Q)", "I(a) + X*X.T"],
    "invertible": ["P", "W", "J*F", "inv(A)", "J.T", "-J", "I(a) + N*H", "P + A - A.T", "J**b"],
    "orthogonal": [
        "W.T", "-W", "W**2", "I(a) - 2*X*pinv(X)", "(I(a) - A + A.T)*inv(I(a) + A - A.T)",
    ],
    "diagonal": ["G*C", "G + C", "u*I(a)", "had(A, I(a))", "pinv(G)", "inv(G)"],
    "colrank": [],
    "rowrank": [],
    "real": [
        "p", "-p", "u + v", "u*v", "u - 1", "R(u, v)", "a - b", "u**2 = Abs(u)**2", "log(u)",
        "tr(A) = tr(A.T)", "det(A) = det(A.T)", "s(x.T*y) = tr(x*y.T)", "tr(X*U) = tr(U*X)",
        "det(A*B) = det(A)*det(B)", "det(u*A) = u**a*det(A)", "det(inv(A)) = R(1, det(A))",
        "det(I(a) + X*U) = det(I(b) + U*X)", "det(A + x*y.T) = det(A)*(1 + s(y.T*inv(A)*x))",
        "det(block([[A, X], [U, D]])) = det(A)*det(D - U*inv(A)*X)", "det(W)**2 = 1",
        "det(kron(A, D)) = det(A)**b*det(D)**a", "tr(kron(A, D)) = tr(A)*tr(D)", "tr(I(a)) = a",
        "s(vec(X).T*vec(Y)) = tr(X.T*Y)", "tr(X.T*had(Y, U.T)) = tr(had(X, Y)*U)",
        "log(u*v) = log(Abs(u)) + log(Abs(v))", "log(u**2) = 2*log(Abs(u))", "log(exp(u)) = u",
        "sqrt(u**2) = Abs(u)", "sqrt(u*v) = sqrt(Abs(u))*sqrt(Abs(v))", "sqrt(u)**2 = u",
        "exp(log(u)) = u", "Abs(u*v) = Abs(u)*Abs(v)", "(u*v)**a = u**a*v**a", "(-1)**a",
        "log(det(p*P)) = a*log(p) + log(det(P))", "det(sqrtm(N)) = sqrt(det(N))",
        "diff(log(det(A + t*B)), t) = tr(inv(A + t*B)*B)",
        "diff(det(t*A), t) = a*t**(a - 1)*det(A)",
        "limit((u*t + v)/(p*t + 1), t, oo) = u/p", "limit(R(det(I(a) + t*A) - 1, t), t, 0) = tr(A)",
        "E(s(z.T*A*z), z, x, N) = tr(A*N) + s(x.T*A*x)",
    ],
    "positive": [
        "2", "R(1, 3)", "a", "p + q", "p*q", "R(p, q)", "u**2 + p", "sqrt(p)", "det(P)", "tr(P)",
        "1 + s(x.T*N*x)", "Abs(det(J))", "p**a", "exp(u/(1 + u**2))", "p + tr(N*H)",
    ],
}  # fmt: skip

# Statements that hold whatever fills their holes. So does the equality of any two agreeing forms.
STATEMENTS = [
    "psd(N)", "spd(P)", "invertible(J)", "symmetric(S)", "orthogonal(W)", "diagonal(G)",
    "leq(0, p)", "leq(u, u + p)", "leq(2*u*v, u**2 + v**2)", "leq(u, Abs(u))", "leq(log(p), p - 1)",
    "leq(S, S + N)", "leq(inv(P + N), inv(P))", "leq(0, det(N))", "leq(0, tr(N*H))",
    "leq(det(N), det(N + H))", "leq(tr(X.T*Y)**2, tr(X.T*X)*tr(Y.T*Y))", "psd(kron(N, M))",
    "leq(sqrtm(N), sqrtm(N + H))", "leq(X*Y.T + Y*X.T, X*X.T + Y*Y.T)", "invertible(p*I(a))",
    "psd(block([[P, X], [X.T, X.T*inv(P)*X + M]]))", "invertible(block([[J, X], [Z(b, a), O]]))",
    "colrank(block([[J], [U]]))", "spd(det(P)*I(b))", "invertible(det(p*J)*I(1))",
]  # fmt: skip
