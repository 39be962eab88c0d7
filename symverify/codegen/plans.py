"""Everything that is decided once for the shapes of a call, and the call itself."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ..terms.graph import Term
from ..terms.structure import Structure
from . import checks
from .forms import Forms
from .formula import Formula
from .layout import Layout
from .planner import Planner
from .single import EPSILON, Array, IllConditioned, NotDefinite
from .source import load, write
from .steps import Step, ordered

Program = Callable[..., tuple[Array, ...]]
_GOOD_ENOUGH = 1e-13


class Plan:
    def __init__(self, formula: Formula, layout: Layout, forms: Forms | None) -> None:
        """Without `forms`, the formula is evaluated in the form in which it was written."""
        self.formula, self.layout = formula, layout
        self.members = math.prod(layout.batch)
        self.varying = [
            term for term, axes in zip(formula.arguments, layout.batches) if math.prod(axes) != 1
        ]
        self.form, self.structure = formula.results, formula.structure
        if forms:
            self.form, self.structure = forms.choose(layout.sizes, self.varying, self.members)
        self.is_rewritten = self.form != formula.results
        self._steps = self._planned(self.form, self.structure)
        self.source = write(self._steps, list(formula.signature.parameters), self.is_rewritten)
        factored = {step.args[0] for step in ordered(self._steps) if step.op == "cholesky"}
        factored_places = {step.data for step in factored if step.op == "argument"}
        self.program = load(self.source)
        declared = Structure(formula.hypotheses)
        self._checks = [
            (index, check)
            for index, term in enumerate(formula.arguments)
            if term.op == "variable"
            for check in checks.spot_checks(
                declared,
                term,
                term in self.varying,
                term in layout.as_diagonal,
                index in factored_places,
            )
        ]
        self._definite = [term for term in formula.arguments if declared.has("spd", term)]
        self._result_shapes = [layout.result_shape(term) for term in formula.results]

    def _planned(self, form: Sequence[Term], structure: Structure) -> list[Step]:
        arguments, layout = self.formula.arguments, self.layout
        planner = Planner(
            structure, layout.sizes, arguments, self.varying, self.members, layout.as_diagonal
        )
        return planner.plan(form)

    def runner(self, shapes: Sequence[tuple[int, ...]]) -> Callable[[list[Array]], Sequence[Array]]:
        """The function from arguments of these shapes to the results, with no needless step."""
        if self.layout.batch:
            return self._run_batch
        cores, wanted = self.layout.cores, self._result_shapes
        reshaped = [(i, core) for i, core in enumerate(cores) if core != shapes[i]]

        def run_reshaped(values: list[Array]) -> Sequence[Array]:
            for index, core in reshaped:
                values[index] = values[index].reshape(core)
            results = zip(self._run(values), wanted)
            return [x.reshape(shape) if shape else x.flat[0] for x, shape in results]

        return run_reshaped if reshaped else self._run

    def _run_batch(self, values: list[Array]) -> Sequence[Array]:
        batch = self.layout.batch
        if not self.members:
            return [np.empty(shape) for shape in self._result_shapes]
        for i, (core, axes) in enumerate(zip(self.layout.cores, self.layout.batches)):
            if math.prod(axes) == 1:
                values[i] = values[i].reshape(core)[()]
            else:
                whole = values[i].reshape(*axes, *core)
                whole = whole if axes == batch else np.broadcast_to(whole, (*batch, *core))
                values[i] = whole.reshape(self.members, *core)
        return [
            x.reshape(shape)
            if x.size == math.prod(shape)
            else np.broadcast_to(x.reshape(shape[len(batch) :]), shape).copy()
            for x, shape in zip(self._run(values), self._result_shapes)
        ]

    def _run(self, values: list[Array]) -> Sequence[Array]:
        for index, check in self._checks:
            check(values[index])
        try:
            return self.program(*values)
        except IllConditioned:
            failure = None
        except LinAlgError as error:
            failure = error.with_traceback(None)
            self._blame(values, checks.is_indefinite)
        if self.is_rewritten:
            try:
                return self._steadier(values)
            except LinAlgError as error:
                failure = error
        assert failure is not None
        if isinstance(failure, NotDefinite):
            self._blame(values, checks.fails_to_factor)
            raise NotDefinite(
                "a matrix that the formula needs to be positive definite fails to factor: it is "
                "singular to working precision, or a hypothesis does not hold. "
                'backend="mpmath" has more digits'
            ) from None
        raise failure

    def _blame(self, values: Sequence[Array], is_at_fault: Callable[[Array], bool]) -> None:
        for term, value in zip(self.formula.arguments, values):
            if term.shape and term in self._definite:
                is_column = term in self.layout.as_diagonal
                if is_at_fault(value[..., None] if is_column else value):
                    raise checks.not_definite(term.data) from None

    @cached_property
    def _unwatched(self) -> Program:
        return load(write(self._steps, list(self.formula.signature.parameters)))

    @cached_property
    def _as_written(self) -> Program:
        steps = self._planned(self.formula.results, self.formula.structure)
        return load(write(steps, list(self.formula.signature.parameters)))

    def _steadier(self, values: list[Array]) -> Sequence[Array]:
        """Of the chosen and the written form, the results that rounding the inputs moves less.

        Shapes say which form is stable for most values. This settles it for the rest.
        """
        nudged = [_nudged(value) for value in values]
        try:
            chosen, drifts = _with_drifts(self._unwatched, values, nudged)
        except LinAlgError:
            return self._as_written(*values)
        if all(np.all(drift < _GOOD_ENOUGH) for drift in drifts):
            return chosen
        try:
            written, others = _with_drifts(self._as_written, values, nudged)
        except LinAlgError:
            return chosen
        pairs = zip(chosen, drifts, written, others)
        return [np.where(other < drift, y, x)[()] for x, drift, y, other in pairs]


def _nudged(value: Array) -> Array:
    """Each entry moved by a few units in its last place, so that a symmetric matrix stays so."""
    noise = np.random.default_rng(0).uniform(-2 * EPSILON, 2 * EPSILON, value.shape)
    if value.ndim > 1 and value.shape[-1] == value.shape[-2]:
        noise += noise.mT
    return value + value * noise


def _with_drifts(program: Program, values: Any, nudged: Any) -> tuple[Sequence[Array], list[Array]]:
    results, drifts = program(*values), []
    for x, y in zip(results, program(*nudged)):
        axes = (-2, -1) if x.ndim > 1 else ()
        with np.errstate(all="ignore"):
            drift = np.abs(x - y).max(axes, keepdims=True) / np.abs(x).max(axes, keepdims=True)
        drifts.append(np.nan_to_num(drift, nan=np.inf))
    return results, drifts
