"""Every public name, one to a line.

Type checkers read this file as it stands. At run time `symverify/__init__.py` only parses it, and
imports each name when it is first used.
"""

from .claims import Claim as Claim
from .claims import cited as cited
from .codegen.function import lambdify as lambdify
from .codegen.implements import assert_implements as assert_implements
from .codegen.stability import stability_report as stability_report
from .derive import complete_square as complete_square
from .derive import simplify as simplify
from .documents.parsing import parse as parse
from .enclose.enclosure import Enclosure as Enclosure
from .enclose.failures import DensityError as DensityError
from .enclose.failures import PrecisionError as PrecisionError
from .enclose.ode import euler as euler
from .enclose.ode import flow as flow
from .enclose.quantities import evidence as evidence
from .enclose.quantities import hellinger as hellinger
from .enclose.quantities import kl_divergence as kl_divergence
from .enclose.quantities import posterior_mean as posterior_mean
from .enclose.quantities import total_variation as total_variation
from .enclose.quantities import value_of as value_of
from .language.chains import chain as chain
from .language.named import let as let
from .language.nodes import derivative as derivative
from .language.nodes import expectation as expectation
from .language.nodes import grad as grad
from .language.nodes import hessian as hessian
from .language.nodes import inv as inv
from .language.nodes import limit as limit
from .language.nodes import pinv as pinv
from .language.nodes import scalar as scalar
from .language.nodes import sqrtm as sqrtm
from .language.nodes import vec as vec
from .language.statements import diagonal as diagonal
from .language.statements import equal as equal
from .language.statements import full_column_rank as full_column_rank
from .language.statements import full_row_rank as full_row_rank
from .language.statements import invertible as invertible
from .language.statements import leq as leq
from .language.statements import orthogonal as orthogonal
from .language.statements import psd as psd
from .language.statements import spd as spd
from .language.statements import symmetric as symmetric
from .result import Result as Result
from .result import Verdict as Verdict
from .verification import verify as verify
