"""The readers' errors advise options, which must be adapted where a command reads several files."""

import re

from simdsl.errors import AdviceFormatter, DataError


def without_options(error: DataError, option: str) -> DataError:
    """For a file that the options for reading do not reach."""
    instead = f"The file of {option} takes no options: save it as plain CSV, with words in its header."
    return DataError(f"{error.cause} {instead}") if error.advice else error


def for_one_file(error: DataError, path: str, is_second: bool) -> DataError:
    """Advice on one file must not remove lines or items from the other, or ask for a column that it lacks."""

    class Qualified(AdviceFormatter):
        def argument(self, option: str, text: str) -> str:
            by_value = {"labels": text.lstrip("-")[:1].isdecimal(), "drop": is_second or text.startswith("@")}
            if not by_value.get(option, option in ("skip-lines", "keep-lines")):
                return super().argument(option, text)
            return f'"{path}:{text}"' if re.search(r"[^\w.,:/@-]", path + text) else f"{path}:{text}"

    return DataError(error.format(Qualified()))
