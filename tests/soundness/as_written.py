"""A corpus claim in SymPy, with nothing cancelled, so that it is defined where its text is."""

import ast
from functools import partial

import sympy as sp
from claims import Claim
from score import Words

from symverify.language.statements import statement


def _are_sizes(*parts):
    return all(x.is_integer for e in parts for x in (e, *e.free_symbols))


def _sum(a, b):
    return sp.MatAdd(a, b) if a.is_Matrix else sp.Add(a, b, evaluate=_are_sizes(a, b))


def _product(a, b):
    if a.is_Matrix or b.is_Matrix:
        return sp.MatMul(a, b)
    return sp.Mul(a, b, evaluate=_are_sizes(a, b))


def _power(a, k):
    return sp.MatPow(a, k) if a.is_Matrix else sp.Pow(a, k, evaluate=False)


def _quotient(a, b):
    return _product(a, 1 / b if b.is_Rational and b else _power(b, sp.S.NegativeOne))


OPERATORS = {
    ast.Add: _sum,
    ast.Sub: lambda a, b: _sum(a, _product(sp.S.NegativeOne, b)),
    ast.Mult: _product,
    ast.Div: _quotient,
    ast.Pow: _power,
}


class Translation:
    def __init__(self, claim: Claim):
        self.claim = claim
        words = self.words = Words()
        for name in ("log", "exp", "Abs"):
            words[name] = partial(getattr(sp, name), evaluate=False)
        words.update(sqrt=lambda x: _power(x, sp.S.Half), R=_quotient)
        for name in claim.size_names:
            words[name] = sp.Symbol(name, integer=True, positive=True)
        for v in claim.variables:
            if v.shape:
                words[v.name] = sp.MatrixSymbol(v.name, *map(words, v.shape))
            else:
                words[v.name] = sp.Symbol(v.name, **dict.fromkeys(v.properties, True))

    def hypotheses(self):
        claim = self.claim
        found = [f"{word}({v.name})" for v in claim.variables if v.shape for word in v.properties]
        relations = [self.words(text) for text in claim.sizes]
        relations = [statement(r) for r in relations if r is not sp.true]
        return [*map(self, found + claim.assume), *relations]

    def __call__(self, text):
        return self.of(ast.parse(text, mode="eval").body)

    def of(self, node):
        match node:
            case ast.Constant(number):
                return sp.Integer(number)
            case ast.Name(name):
                return self.words[name]
            case ast.List(items):
                return list(map(self.of, items))
            case ast.Attribute(value, "T"):
                return sp.Transpose(self.of(value))
            case ast.UnaryOp(ast.USub(), operand):
                return _product(sp.S.NegativeOne, self.of(operand))
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](self.of(left), self.of(right))
            case ast.Call(function, arguments):
                return self.of(function)(*map(self.of, arguments))
        raise SyntaxError(ast.unparse(node))
