"""Residual error: how a measured level scatters around the structural concentration."""

from pkexamples.residual.base import ErrorModel
from pkexamples.residual.lognormal import LognormalError
from pkexamples.residual.normal import NormalError
from pkexamples.residual.student import StudentError

__all__ = ["ErrorModel", "LognormalError", "NormalError", "StudentError"]
