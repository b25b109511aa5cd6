import pytest
from typer.testing import CliRunner

from simdsl.cli.app import build


@pytest.fixture
def simdsl():
    """Runs the command in this process. The result has exit_code, stdout and stderr."""

    def run(*arguments, stdin=None):
        return CliRunner().invoke(build(), list(map(str, arguments)), input=stdin, catch_exceptions=False)

    return run
