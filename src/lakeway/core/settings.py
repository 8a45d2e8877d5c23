"""The base of all settings models, and their mistakes as readable errors."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from lakeway.core.errors import InvalidSettingsError, LakewayError, UsageError, suggest
from lakeway.core.form_hints import FormHints
from lakeway.core.wording import excerpt

KeyPath = tuple[str | int, ...]
T = TypeVar("T")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Text = Annotated[str, Field(min_length=1)]
OneOrMore = Annotated[list[T], BeforeValidator(_as_list)]
# Choices such as `mode: Append` match in any letter case.
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


def mistake(cause: str, remedy: str = "", *, at: Iterable[str | int] = ()) -> PydanticCustomError:
    """What a validator raises. `at` leads from the validated value to the wrong key."""
    return PydanticCustomError(
        "mistake", "{cause}", {"cause": cause, "remedy": remedy, "at": tuple(at)}
    )


def checked_by(check: Callable[[Any], object]) -> AfterValidator:
    """A validator that keeps the value if `check` raises no error of ours."""

    def validate(value: Any) -> Any:
        try:
            check(value)
        except LakewayError as error:
            raise mistake(error.cause, error.remedy) from None
        return value

    return AfterValidator(validate)


class SettingError(UsageError):
    """One wrong setting, with the keys that lead to it."""

    def __init__(self, path: KeyPath, cause: str, remedy: str = "") -> None:
        super().__init__(cause, place=".".join(map(str, path)), remedy=remedy)
        self.path = path


def problems_in(check: Callable[[], object], under: KeyPath = ()) -> list[SettingError]:
    """The mistakes that a check raises, as seen from further out."""
    try:
        check()
    except (InvalidSettingsError, SettingError) as error:
        return [
            SettingError(under + getattr(each, "path", ()), each.cause, each.remedy)
            for each in error.problems
        ]
    return []


class Settings(BaseModel):
    """Settings that users write. An unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        coerce_numbers_to_str=True,
    )
    form: ClassVar[FormHints] = FormHints()

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    def given(self, *keys: str) -> list[str]:
        """Those of these keys that the user wrote, with a value."""
        return [key for key in keys if key in self.model_fields_set and getattr(self, key)]

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validate `data`, raising every mistake at once."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InvalidSettingsError([_explain(each) for each in error.errors()]) from None

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            data = cls.respell_keys(data)
            for key in data:
                if key not in cls.key_names():
                    raise cls.unknown_key(str(key))
        return data

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return data

    @classmethod
    def unknown_key(cls, key: str) -> PydanticCustomError:
        return mistake("unknown key", suggest(key, cls.key_names()), at=[key])


def _explain(error: ErrorDetails) -> SettingError:
    path, context = tuple(error["loc"]), error.get("ctx", {})
    match error["type"]:
        case "mistake":
            return SettingError(path + context["at"], context["cause"], context["remedy"])
        case "missing":
            return SettingError(path, "this key is required")
        case "model_type" | "dict_type":
            cause = "expected keys with values"
        case _:
            cause = error["msg"].replace("Input should be", "expected")
    found = "nothing" if error["input"] is None else excerpt(error["input"])
    return SettingError(path, f"{cause}, found {found}")
