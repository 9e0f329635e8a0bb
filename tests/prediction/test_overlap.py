import threading
from contextvars import copy_context
from types import SimpleNamespace

import pytest
import thinc.api

from syntaxre import InputError, SpacyParser
from syntaxre.prediction import chunks, predictor
from syntaxre.prediction.overlap import with_results
from tests import support


def test_the_next_step_runs_while_the_caller_works():
    started = [threading.Event() for _ in range(4)]

    def step(chunk):
        started[chunk[0]].set()
        return [-chunk[0]]

    results = with_results(step, ([i] for i in range(4)), lambda: True)
    assert [next(results), next(results)] == [([0], None), ([1], [-1])]
    assert started[2].wait(60)
    assert not started[3].is_set()
    assert [*results] == [([2], [-2]), ([3], [-3])]


def test_faults_come_in_their_turn():
    def read():
        yield from ([i] for i in range(4))
        raise InputError("in the file")

    def step(chunk):
        if chunk == [2]:
            raise InputError("in the step")
        return chunk

    seen = []
    with pytest.raises(InputError, match="in the file"):
        seen.extend(result for _, result in with_results(step, read(), lambda: True))
    assert seen == [None, [1], None, [3]]


def test_the_thread_parses_on_the_callers_card(monkeypatch):
    current = threading.local()
    monkeypatch.setattr(thinc.api, "set_active_gpu", lambda card: setattr(current, "id", card))
    cupy = SimpleNamespace(cuda=SimpleNamespace(Device=lambda: current))

    def step(_):
        return thinc.api.get_current_ops().name, getattr(current, "id", 0)

    def predict():  # after what require_gpu(1) does
        thinc.api.set_current_ops(SimpleNamespace(name="cupy", xp=cupy))
        thinc.api.set_active_gpu(1)
        return [result for _, result in with_results(step, iter([[0], [1]]), lambda: True)]

    with thinc.api.use_ops("numpy"):
        assert copy_context().run(predict) == [None, ("cupy", 1)]


def test_raw_text_gets_the_same_answers(monkeypatch):
    monkeypatch.setattr(chunks, "_CHUNK_WORDS", 12)
    threads, call = set(), SpacyParser.__call__
    monkeypatch.setattr(
        SpacyParser, "__call__", lambda *given: threads.add(threading.get_ident()) or call(*given)
    )
    texts = [f"<e1>Mia</e1> sold {i} <e2>firms</e2>." for i in range(12)]
    task, parser, answers = support.task(), SpacyParser(cache=False), []
    for spare in (False, True):
        monkeypatch.setattr(predictor, "has_spare_core", lambda spare=spare: spare)
        answers.append(task.predict(texts, parser=parser))
        assert len(threads) == 1 + spare
    assert answers[0] == answers[1]
