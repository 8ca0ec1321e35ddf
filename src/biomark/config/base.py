"""What the sections of the schema are built from."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from biomark.errors import listing, suggestion


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def one_of(choices: Iterable[str]) -> Callable[[list[str]], list[str]]:
    def check(names: list[str]) -> list[str]:
        for name in names:
            if name.lower() not in choices:
                raise ValueError(
                    f"'{name}' is unknown.{suggestion(name, choices)} Choose from {listing(choices)}, and write "
                    f"several as [a, b]"
                )
        return distinct([name.lower() for name in names])

    return check


Scalar = str | int | float | bool
Values = Annotated[
    list[str], BeforeValidator(as_list, json_schema_input_type=Scalar | list[Scalar]), AfterValidator(distinct)
]
AnyCase = BeforeValidator(lower)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        for key in value if isinstance(value, dict) else ():
            if key not in cls.model_fields:
                hint = suggestion(str(key), cls.model_fields)
                raise ValueError(f"unknown key '{key}'.{hint} The keys here are {listing(cls.model_fields, 30)}")
        return value
