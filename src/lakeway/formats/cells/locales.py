"""What a locale says about numbers and dates."""

import re

from lakeway.core.errors import UsageError
from lakeway.formats.cells.reading import DateOrder, NumberStyle

_COMMA_LANGUAGES = (
    "af bg ca cs da de el es et fi fr hr hu id is it lt lv nb nl nn no pl pt ro ru sk sl sr sv tr "
    "uk vi"
)
_POINT_LANGUAGES = "en ga he hi ja ko ms mt th zh"
_POINT_REGIONS = {"de-ch", "de-li", "it-ch", "es-mx", "es-us", "es-pe", "es-pr", "es-do", "es-gt"}
# Countries by name, where that is not also the code of a language.
_ALIASES = {"us": "en-us", "gb": "en-gb", "ch": "de-ch", "dk": "da", "se": "sv", "br": "pt"}


def conventions(locale: str) -> tuple[NumberStyle, DateOrder | None]:
    tag = locale.lower().replace("_", "-")
    tag = _ALIASES.get(tag, tag)
    language = tag.partition("-")[0]
    comma = language in _COMMA_LANGUAGES.split()
    if not re.fullmatch(r"\w\w(-\w\w)?", tag) or not (
        comma or language in _POINT_LANGUAGES.split()
    ):
        raise UsageError(
            f"unknown locale {locale!r}",
            remedy="Use a tag such as en-US for 1,234.5 or de-DE for 1.234,5.",
        )
    numbers: NumberStyle = "comma" if comma and tag not in _POINT_REGIONS else "point"
    if tag in ("en", "en-ca", "en-za") or language in ("ja", "ko", "zh", "hu", "lt"):
        return numbers, None
    return numbers, "mdy" if tag in ("en-us", "en-ph", "es-pr") else "dmy"
