"""What the formats' readers share: checked parts of a file, and one-line errors."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from grovegym.errors import InputError
from grovegym.files import MEGABYTE
from grovegym.settings import in_plain_words

MAX_FILE_BYTES = 32 * MEGABYTE

Count = Annotated[int, Field(gt=0)]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]


class Part(BaseModel):
    """A part of a map file, with only the fields that we use. Numbers may be text, as in XML."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def checked(cls, values: Any, what: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            path, reason = in_plain_words(first, values)
            place = ".".join(path)[-80:]
            if first["type"] == "missing":
                raise InputError(f"not a complete {what}: {place!r} is missing") from None
            raise InputError(f"not a valid {what}: {place}: {reason}") from None
