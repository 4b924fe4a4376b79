"""What all declarations share: their base model and their kinds of text and number."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from stethos_common.errors import BadInput
from stethos_common.plain_causes import IDENTIFIER_PATTERN, plain_cause

MAX_IDENTIFIER_LENGTH = 64
_PARTS_OF_A_REQUEST = ("body", "query", "path", "header")


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("text must not hold a NUL character")
    return text


# Identifiers end up in URLs, MQTT topics and file names, so they hold nothing special to any of them.
Identifier = Annotated[str, StringConstraints(pattern=IDENTIFIER_PATTERN, max_length=MAX_IDENTIFIER_LENGTH)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200), AfterValidator(_storable)]
Note = Annotated[str, StringConstraints(max_length=4000), AfterValidator(_storable)]
Positive = Annotated[float, Field(gt=0, le=1e7)]


class Declared(BaseModel):
    """Checked input. Unknown fields are refused, so a misspelt one is never silently ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @classmethod
    def parse(cls, data: Any, context: object = None) -> Self:
        try:
            return cls.model_validate(data, context=context)
        except ValidationError as error:
            raise BadInput(describe_errors(error.errors())) from None


def describe_errors(errors: Any) -> str:
    """One line for pydantic's list of errors."""
    causes = []
    for error in errors[:3]:
        steps = error["loc"]
        if steps and steps[0] in _PARTS_OF_A_REQUEST:
            steps = steps[1:]
        place = ".".join(str(step) for step in steps if step != "[key]")
        causes.append(f"{place}: {plain_cause(error)}" if place else plain_cause(error))
    return "; ".join(causes)
