import pytest

from tests.release import surface


def test_nothing_released_is_gone_or_changed():
    assert sorted(surface.released() - surface.current() - surface.inherited()) == []


def test_additions_are_recorded():
    added = sorted(surface.current() - surface.released())
    assert added == [], "run python -m tests.release.surface"


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda a, b=1, *, c=2, d=3: 0, False),
        (lambda a, b=1, d=3, *, c=2: 0, False),
        (lambda x, b=1, *, c=2: 0, True),
        (lambda a, b=5, *, c=2: 0, True),
        (lambda a, d=3, b=1, *, c=2: 0, True),
        (lambda a, *, b=1, c=2: 0, True),
        (lambda a, b=1, *, c=2, d: 0, True),
        (lambda a, b=1: 0, True),
    ],
)
def test_a_signature_loses_a_line_just_when_a_call_can_break(later, breaks):
    first = {*surface.of_call("f", lambda a, b=1, *, c=2: 0)}
    assert bool(first - {*surface.of_call("f", later)}) == breaks
