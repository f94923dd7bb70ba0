from featsieve.selectors.expression_limits import ExpressionLimits as Limits
from featsieve.selectors.expression_limits import within_limits

__all__ = ["Limits", "within_limits"]
