"""``nox`` runs every check; with ``--no-venv --no-install``, in the current environment."""

import nox


@nox.session
def lint(session: nox.Session) -> None:
    session.install("-e", ".[lint]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def docs(session: nox.Session) -> None:
    session.install("-e", ".[docs]")
    session.run("mkdocs", "build", "--strict")


@nox.session
def tests(session: nox.Session) -> None:
    session.install("-e", ".[test,trf]")
    session.run("pytest", "-n", "2", *session.posargs)
