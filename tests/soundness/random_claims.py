"""Random claims: true ones by rewriting, and mutants of them, most of which are false."""

import ast
import re
from dataclasses import replace
from pathlib import Path
from random import Random

from as_written import Translation
from claims import Claim, Variable, assignments, load
from laws import BOUND, FORMS, HOLES, STATEMENTS

SIZES = ["n", "n", "n", "m", "m", "m", "1", "2", "(n-m)", "(n+m)"]
WORD = re.compile(r"(?<![.\w])[A-Za-z]\w*")
BINDERS = ("grad", "hess", "diff", "limit", "E")
WEAKER = {
    "spd": ["psd", "symmetric invertible", "invertible"],
    "psd": ["symmetric", ""],
    "positive": ["real"],
    "real": ["real"],
    "orthogonal": ["invertible"],
    "diagonal": ["symmetric"],
}


def declared(text):
    return {v.name: v for v in Claim("", "", "", "", text, "").variables}


def declaration(variables):
    return "; ".join(
        f"{v.name}: {','.join(v.shape or ())} {' '.join(v.properties)}" for v in variables
    )


def substituted(text, find):
    return WORD.sub(lambda word: find(word[0]) or word[0], text)


def bound_in(text):
    calls = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)]
    return {call.args[1].id for call in calls if call.func.id in BINDERS}


def _spelt_out(claim):
    texts = [claim.claim, *claim.assume, *claim.witness]
    for name, body in reversed(assignments(claim.define)):
        texts = [substituted(text, {name: f"({body})"}.get) for text in texts]
    rest = len(claim.assume) + 1
    return replace(claim, claim=texts[0], assume=texts[1:rest], witness=texts[rest:], define=[])


def _theorems():
    entries = load(sorted((Path(__file__).parents[1] / "corpus").glob("*.toml")))
    true = [c for c in entries if c.expect == "true" and "==" not in "".join(c.sizes)]
    return [c for c in map(_spelt_out, true) if len(c.claim) < 160 and "logN" not in c.claim]


THEOREMS = _theorems()
_HOLES, _BOUND = declared(HOLES), declared(BOUND)


class Writer:
    """Fills holes with expressions. Each filling is a list of texts that have one value."""

    def __init__(self, random, sizes):
        self.random, self.sizes = random, sizes
        self.letters, self.reusable = [], []

    def letter(self, shape, properties, is_private=False):
        alike = [v for v in self.reusable if (v.shape, v.properties) == (shape, properties)]
        if alike and not is_private and self.random.random() < 0.6:
            return self.random.choice(alike).name
        new = Variable(f"{'X' if shape else 'x'}_{len(self.letters)}", shape, properties)
        self.letters.append(new)
        self.reusable += [new] * (not is_private)
        return new.name

    def expression(self, shape, properties, depth):
        random = self.random
        kind = properties[0] if properties else "oblong"
        if kind == "oblong" and shape[0] == shape[1] and random.random() < 0.6:
            kind = "square"
        if depth <= 0 or properties[1:] or not FORMS[kind]:
            return [self.letter(shape, properties)]
        sizes = dict(zip("ab", shape or ())) if kind == "oblong" else {"a": shape and shape[0]}
        return self.filled(random.choice(FORMS[kind]).split(" = "), sizes, depth)

    def filled(self, forms, given, depth):
        random = self.random
        sizes = {name: given.get(name) or random.choice(self.sizes) for name in "abc"}
        fillings = {name: [size] for name, size in sizes.items()}
        for name in dict.fromkeys(WORD.findall(" ".join(forms))):
            if hole := _HOLES.get(name) or _BOUND.get(name):
                shape = hole.shape and tuple(sizes.get(side, side) for side in hole.shape)
                if name in _BOUND:
                    fillings[name] = [self.letter(shape, hole.properties, is_private=True)]
                else:
                    inner = depth - random.choice((1, 2, 2, 3))
                    fillings[name] = self.expression(shape, hole.properties, inner)
        return [self.written(form, fillings) for form in (forms * 2 if len(forms) == 1 else forms)]

    def written(self, form, fillings):
        """Each occurrence of a hole takes its own choice among the equal texts."""
        text = substituted(form, lambda name: name in fillings and self._choice(fillings[name]))
        return ast.unparse(ast.parse(text))

    def _choice(self, texts):
        return f"({self.random.choice(texts)})"

    def claim(self, topic, statement, relations=(), **fields):
        letters = declaration(self.letters)
        relations = [*relations, "n > 0", "m > 0"]
        if "n-m" in (letters + statement).replace(" ", ""):
            relations.append("m < n")
        return Claim("", topic, "", "true", letters, statement, relations, **fields)


def from_laws(random):
    writer = Writer(random, random.choices(SIZES, k=3))
    if random.random() < 0.3:
        statement = writer.filled([random.choice(STATEMENTS)], {}, 3)[0]
        return writer.claim("properties", statement)
    kind = random.choice(["oblong", "square", "real"])
    laws = [form for form in FORMS[kind] if " = " in form]
    sides = writer.filled(random.choice(laws).split(" = "), {}, 3)
    return writer.claim(f"{kind} laws", "eq({}, {})".format(*random.sample(sides, 2)))


def from_corpus(random):
    """A theorem with other sizes, and expressions for the letters that nothing constrains."""
    theorem = random.choice(THEOREMS)
    is_rigid = theorem.sizes or theorem.witness
    sizes = {name: name if is_rigid else random.choice(SIZES) for name in theorem.size_names}
    writer = Writer(random, list(sizes.values()) or ["n"])
    bound = {name for text in (theorem.claim, *theorem.assume) for name in bound_in(text)}
    kept = bound | set(WORD.findall(" ".join(theorem.assume + theorem.witness)))
    fillings = {name: [size] for name, size in sizes.items()}
    for v in theorem.variables:
        shape = v.shape and tuple(substituted(side, sizes.get) for side in v.shape)
        if v.name in kept:
            writer.letters.append(replace(v, shape=shape))
        else:
            depth = random.choice((0, 0, 1))
            fillings[v.name] = writer.expression(shape, v.properties, depth)
    relations = theorem.sizes + [f"{name} > 0" for name in sizes if is_rigid]
    assume = [writer.written(text, fillings) for text in theorem.assume]
    statement = writer.written(theorem.claim, fillings)
    return writer.claim(theorem.topic, statement, relations, assume=assume, witness=theorem.witness)


def random_calculus(seed):
    """Not a statement, but a binder over a random expression, one of whose letters it binds."""
    random = Random(seed)
    sizes = ["n", "m", "n", "1"]
    binder = random.choice(BINDERS)
    is_scalar = binder in ("grad", "hess") or random.random() < 0.5
    shape = None if is_scalar else tuple(random.choices(sizes, k=2))
    while True:
        writer = Writer(random, sizes)
        body = writer.expression(shape, ["real"] * is_scalar, 4)[0]
        free = [v for v in writer.reusable if v.name in WORD.findall(body) and _suits(v, binder)]
        is_plain = all(
            v.properties in ([], ["real"], ["positive"], ["spd"]) for v in writer.letters
        )
        if free and is_plain and not bound_in(body):
            break
    x = random.choice(free)
    rest = [random.choice(("0", "1", "oo"))] * (binder == "limit")
    if binder == "E":
        rest = [writer.letter(x.shape, [], True), writer.letter(x.shape[:1] * 2, ["spd"], True)]
    call = f"{binder}({', '.join([body, x.name, *rest])})"
    return replace(writer.claim("calculus", call), id=str(seed))


def _suits(variable, binder):
    if binder in ("diff", "limit"):
        return variable.properties == ["real"]
    return not variable.properties and (binder == "grad" or variable.shape[1] == "1")


def weakened(claim, random):
    """Without one of its hypotheses, after which it often fails only on a thin set."""
    variables = claim.variables
    strong = [v for v in variables if set(v.properties) - {"real"}]
    if claim.assume and (not strong or random.random() < 0.5):
        return replace(claim, assume=random.sample(claim.assume, len(claim.assume) - 1))
    if not strong:
        return misprinted(claim, random)
    properties = random.choice(strong).properties
    word = properties.pop(random.randrange(len(properties)))
    properties[:] = [*properties, *random.choice(WEAKER.get(word, [""])).split()]
    return replace(claim, let=declaration(variables))


def misprinted(claim, random):
    """With one slip that keeps the shapes."""
    tree = ast.parse(claim.claim, mode="eval").body
    name, node = tree.func.id, random.choice(list(_sites(tree)))
    if name != "eq" and random.random() < 0.3:
        tree.func.id = {"psd": "spd", "symmetric": "psd", "invertible": "spd"}.get(name, name)
        tree.args.reverse()
        return replace(claim, claim=ast.unparse(tree))
    new = random.choice(_slips(node, claim))
    start, end = node.col_offset, node.end_col_offset
    text = f"{claim.claim[:start]}({new}){claim.claim[end:]}"
    return replace(claim, claim=ast.unparse(ast.parse(text)))


def parts(node):
    """The arguments that are neither sides, exponents, nor the variables of binders."""
    match node:
        case ast.Call(ast.Name(name), args):
            return [] if name in ("I", "Z") else args[:1] if name in BINDERS else args
        case ast.BinOp(left, op, right):
            return [left] if isinstance(op, ast.Pow) else [left, right]
    return [x for x in ast.iter_child_nodes(node) if isinstance(x, ast.expr)]


def _sites(node):
    for part in parts(node):
        yield from [part] * (not isinstance(part, ast.List))
        yield from _sites(part)


def _slips(node, claim):
    translation = Translation(claim)

    def shape(part):
        return getattr(translation.of(part), "shape", None)

    own, text = shape(node), f"({ast.unparse(node)})"
    found = [f"-{text}", f"2*{text}"]
    if own is None:
        found += [f"Abs({text})", f"R(1, {text})", f"sqrt({text}**2)"]
    elif own[0] == own[1]:
        found += [f"{text}.T", f"inv({text})", f"pinv({text})"]
    match node:
        case ast.Name():
            letters = [ast.Name(v.name) for v in claim.variables if v.name != node.id]
            free = [x for x in letters if x.id not in bound_in(claim.claim)]
            found += [x.id for x in free if shape(x) == own]
        case ast.Call(ast.Name("inv"), [inner]):
            found += [ast.unparse(inner)] + [f"pinv({ast.unparse(inner)})"] * 12
        case ast.Call(ast.Name(name), [inner]) if name not in ("I", "Z") and shape(inner) == own:
            found += [ast.unparse(inner)] * 6
        case ast.Attribute(inner) if shape(inner) == own:
            found += [ast.unparse(inner)] * 6
        case ast.BinOp(left, op, right) if shape(left) == shape(right) == own:
            found += [ast.unparse(left), *[ast.unparse(ast.BinOp(right, op, left))] * 4]
            found = found[:-4] if isinstance(op, ast.Pow) else found
    return found


def random_claim(seed):
    random = Random(seed)
    claim = random.choice((from_laws, from_corpus))(random)
    mutations = random.choice([[], [], [weakened], [misprinted], [weakened, misprinted]])
    for mutation in mutations:
        claim = replace(mutation(claim, random), expect="mutant")
    return replace(claim, id=str(seed))
