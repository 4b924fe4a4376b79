"""Why input was refused, in words for whoever typed it. pydantic's own are for programmers."""

from collections.abc import Mapping
from typing import Any

IDENTIFIER_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"

# By pydantic's types of error. The braces take the error's context.
_CAUSES = {
    ("missing",): "this is required",
    ("extra_forbidden",): "no such field: check its spelling",
    ("string_pattern_mismatch",): "this is not in the expected form",
    ("string_too_short",): "this must not be empty",
    ("string_too_long",): "use at most {max_length} characters",
    ("string_type", "string_unicode"): "give it as text",
    ("float_type", "float_parsing", "finite_number"): "give a number, such as 7.5",
    ("int_type", "int_parsing", "int_from_float", "int_parsing_size"): "give a whole number",
    ("bool_type", "bool_parsing"): "give true or false",
    ("greater_than",): "give a number above {gt:,.12g}",
    ("greater_than_equal",): "give {ge:,.12g} or more",
    ("less_than",): "give a number below {lt:,.12g}",
    ("less_than_equal",): "give {le:,.12g} or less",
    ("multiple_of",): "give a multiple of {multiple_of}",
    ("literal_error", "enum"): "choose {expected}",
    ("too_short",): "give at least {min_length}",
    ("too_long",): "give at most {max_length}",
    ("list_type", "tuple_type", "set_type", "frozen_set_type"): "give a list",
    ("dict_type", "model_type", "model_attributes_type"): "give named fields, each with its value",
    ("timezone_aware",): "add the time zone, as in 2027-01-31T08:00:00Z",
    ("datetime_type", "datetime_parsing", "datetime_from_date_parsing"): (
        "give a time such as 2027-01-31T08:00:00Z"
    ),
}
_CAUSE_OF = {kind: cause for kinds, cause in _CAUSES.items() for kind in kinds}


def plain_cause(error: Mapping[str, Any]) -> str:
    """Of one of pydantic's errors. It never repeats the input, which may be a secret."""
    context = error.get("ctx", {})
    if context.get("pattern") == IDENTIFIER_PATTERN:
        return "use only letters, digits, dots, dashes and underscores, starting with a letter or digit"
    try:
        return _CAUSE_OF[error["type"]].format(**context)
    except (KeyError, ValueError):  # Our own validators' words, or a bound that is no number.
        return str(error["msg"]).removeprefix("Value error, ")
