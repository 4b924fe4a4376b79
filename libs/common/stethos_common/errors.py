"""The errors that every interface knows how to present."""

LONGEST_MESSAGE = 2000


class BadInput(ValueError):
    """The user's input is wrong. The message says what, where and what to do: exit status 2, or a 4xx."""

    def __str__(self) -> str:
        """Input that it quotes can be of any length. Where and what to do stand at its ends."""
        # Half of a surrogate pair could be neither stored nor sent.
        text, half = super().__str__().encode(errors="backslashreplace").decode(), LONGEST_MESSAGE // 2
        return text if len(text) <= LONGEST_MESSAGE else f"{text[: half - 3]} … {text[-half:]}"


class NotFound(BadInput):
    """The input names something that does not exist."""


class Conflict(BadInput):
    """The request does not fit the present state of the thing that it names."""


class TooLarge(BadInput):
    """The input is past a stated limit."""


class Unavailable(RuntimeError):
    """Kafka, the database or the disk is away. Nothing was acknowledged, so the caller tries again."""


class Overloaded(Unavailable):
    """The pipeline is too far behind to accept more for now."""


class StageStopped(Unavailable):
    """Every message fails in one stage, and these did too. Other messages may yet succeed."""
