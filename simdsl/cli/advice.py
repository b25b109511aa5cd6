"""The readers' errors advise options, which must be adapted where a command reads several files."""

import re

from simdsl.errors import DataError


def without_options(error: DataError, option: str) -> DataError:
    """For a file that the options for reading do not reach."""
    cause, *advice = re.split(r"(?<=[.])\s(?=[^.]*--[a-z])", str(error), maxsplit=1)
    if not advice:
        return error
    return DataError(
        f"{cause} The file of {option} takes no options: save it as plain CSV, with words in its header."
    )


def for_one_file(message: str, path: str, is_second: bool) -> str:
    """Advice on one file must not remove lines or items from the other, or ask for a column that it lacks."""

    def named(found: re.Match[str]) -> str:
        value = path + ":" + found[2].strip('"')
        return f'{found[1]} "{value}"' if re.search(r"[^\w.,:/@-]", value) else f"{found[1]} {value}"

    options = rf"skip-lines|keep-lines|labels(?= -?\d)|drop{'' if is_second else '(?= @)'}"
    return re.sub(rf'(--(?:{options})) ("[^"]*"|-?[\w@][^\s)]*(?<![.,;]))', named, message)
