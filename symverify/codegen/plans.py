"""Everything that is decided once for the shapes of a call, and the call itself."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.linalg import LinAlgError

from ..terms import graph as g
from ..terms.structure import Structure
from . import checks
from .forms import Forms
from .formula import Formula
from .layout import Layout
from .planner import Planner
from .rivals import Program, Rival, risky_factors, steadiest
from .single import Array, IllConditioned, NotDefinite
from .source import load, write
from .steps import Step, cost, ordered


class Plan:
    def __init__(self, formula: Formula, layout: Layout, forms: Forms | None) -> None:
        """Without `forms`, the formula is evaluated in the form in which it was written."""
        self.formula, self.layout = formula, layout
        self.members = math.prod(layout.batch)
        self.varying = [
            term for term, axes in zip(formula.arguments, layout.batches) if math.prod(axes) != 1
        ]
        self._form = formula.results, formula.structure
        if forms:
            self._form = forms.choose(layout.sizes, self.varying, self.members)
        form, structure = self._form
        planner = self._planner(structure)
        self._steps = planner.plan(form)
        is_as_written = form == formula.results and not planner.factorisations.has_whitened
        self._has_rivals = bool(forms) and not is_as_written
        self._parameters = list(formula.signature.parameters)
        watched = self._risky_factors() if self._has_rivals else set()
        self._watched = load(write(self._steps, self._parameters, watched))
        self._checks = self._spot_checks()
        self._result_shapes = [layout.result_shape(term) for term in formula.results]

    @cached_property
    def source(self) -> str:
        return write(self._steps, self._parameters)

    @cached_property
    def program(self) -> Program:
        return load(self.source)

    def _risky_factors(self) -> set[Step]:
        """An argument that the written form inverts too is no reason to go back to it."""
        inverted = {term.args[0] for term in g.walk(*self.formula.results) if term.op == "inv"}
        places = {i for i, term in enumerate(self.formula.arguments) if term in inverted}
        return risky_factors(self._steps, places)

    def _spot_checks(self) -> list[tuple[int, Callable[[Array], None]]]:
        factored = {step.args[0] for step in ordered(self._steps) if step.op == "cholesky"}
        places = {step.data for step in factored if step.op == "argument"}
        declared, found = self.formula.declared, []
        for index, term in enumerate(self.formula.arguments):
            if term.op == "variable":
                roles = term in self.varying, term in self.layout.as_diagonal, index in places
                found += [(index, check) for check in checks.spot_checks(declared, term, *roles)]
        return found

    def _planner(self, structure: Structure, may_whiten: bool = True) -> Planner:
        arguments, layout = self.formula.arguments, self.layout
        return Planner(
            structure, layout.sizes, arguments, self.varying, self.members, layout.as_diagonal,
            may_whiten,
        )  # fmt: skip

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
            return self._watched(*values)
        except IllConditioned:
            failure = None
        except LinAlgError as error:
            failure = error.with_traceback(None)
            self._blame(values, checks.is_indefinite)
        if self._has_rivals:
            try:
                return steadiest(self._rivals, values)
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
            if term.shape and self.formula.declared.has("spd", term):
                is_column = term in self.layout.as_diagonal
                if is_at_fault(value[..., None] if is_column else value):
                    raise checks.not_definite(term.data) from None

    @cached_property
    def _rivals(self) -> list[Rival]:
        """This plan, then the chosen and the written form with each sum factored as it stands."""
        forms = self._form, (self.formula.results, self.formula.structure)
        plain = [self._planner(structure, may_whiten=False).plan(form) for form, structure in forms]
        rivals: dict[str, Rival] = {}
        for steps in (self._steps, *plain):
            if (source := write(steps, self._parameters)) not in rivals:
                jittered = load(write(steps, self._parameters, is_jittered=True))
                price = max(1, cost(steps) / cost(self._steps))
                rivals[source] = Rival(load(source), jittered, price)
        return list(rivals.values())
