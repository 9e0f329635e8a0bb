"""Label Studio's JSON, and its JSON-MIN, which has the spans beside the text."""

import re
from collections.abc import Iterator, Mapping

from syntaxre.errors import InputError
from syntaxre.formats import standoff, values
from syntaxre.formats.counting import Mention
from syntaxre.formats.report import Report
from syntaxre.formats.values import Record, items, label, objects, required
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document
from syntaxre.text.labels import spelling_key

KEYS = {
    *("id", "document_id", "data", "annotations", "completions", "predictions", "drafts"),
    *("annotator", "annotation_id", "lead_time", "created_at", "updated_at", "updated_by"),
    *("project", "inner_id", "file_upload", "is_labeled", "overlap", "agreement", "comments"),
    *("total_annotations", "cancelled_annotations", "total_predictions", "comment_authors"),
    *("comment_count", "unresolved_comment_count", "last_comment_updated_at", "allow_skip"),
}
OWN_FIELDS = True
FLAT_KEYS = {"annotation_id", "annotator", "lead_time"}  # JSON-MIN and CSV have them in every row
UNANNOTATED = "a task that was skipped or not annotated was left out"
_LINK = re.compile(r"(/data/|[\w-]+://)\S+\.txt(\?\S*)?")


def matches(record: Record) -> bool:
    if isinstance(record.get("data"), Mapping):
        labelled = not {"annotations", "completions", "predictions"}.isdisjoint(record)
        return "text" not in record and (labelled or "text" in record["data"])
    is_export = record.keys() >= FLAT_KEYS or _is_stored(record)
    return "tokens" not in record and (is_export or any(map(_is_spans, record.values())))


def is_unannotated(row: Json) -> bool:
    """Whether ``row``, with its nulls, is a task of JSON-MIN or CSV that nobody has annotated."""
    is_flat = isinstance(row, Mapping) and row.keys() >= FLAT_KEYS
    return is_flat and row["annotation_id"] in (None, "")


def read(record: dict[str, Json], where: str | None, report: Report) -> Iterator[Document]:
    if is_stored := _is_stored(record):
        task = values.mapping(record["task"], "'task'") | {"annotations": [record.copy()]}
        record.clear()
        record |= task
    if (is_stored or "annotation_id" in record) and "id" in record:  # a record an annotation
        report.note_repeat(str(record["id"]), standoff.ANNOTATED_AGAIN, where)
    if "data" not in record:
        fields = {key: value for key, value in record.items() if key not in KEYS}
        spans = [key for key in fields if _is_spans(fields[key])]
        results = [{"value": span} for key in spans for span in record.pop(key)]
        text = record.pop(_text_key(fields, results))
        yield _document(
            text, results, values.identifier(record, "document_id", "id"), where, report
        )
        return
    if (chosen := _chosen(record, where, report)) is None:
        return
    results = objects(chosen, "result")
    data = values.mapping(record["data"], "'data'")
    key = _text_key(data, results)
    id = values.identifier(data, "document_id", "id") or values.identifier(record, "id")
    own = {
        name: value
        for name, value in record["data"].items()
        if str(name).lower() not in (key, "id", "document_id", "meta")
    }
    meta = values.meta(own, where, report) | values.meta(data.get("meta", {}), where, report)
    document = _document(data[key], results, id, where, report)
    yield document.replace(meta=meta) if meta else document


def _is_stored(record: Record) -> bool:
    """Whether this is an annotation with its task inside, as a target storage keeps them."""
    return "result" in record and isinstance(task := record.get("task"), Mapping) and "data" in task


def _is_spans(value: Json) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, Mapping) and {"start", "end", "labels"} <= first.keys()


def _chosen(task: Record, where: str | None, report: Report) -> Record | None:
    """The annotation to read; in a file for import, which has none, the prediction."""
    key = next((key for key in ("annotations", "completions") if key in task), None)
    if key is None:
        if predictions := objects(task, "predictions"):
            report.note("a task has no annotations, and its prediction was read", where)
        return predictions[-1] if predictions else {}
    done = [a for a in objects(task, key) if not (a.get("was_cancelled") or a.get("skipped"))]
    if not done:
        report.note(UNANNOTATED, where)
        return None
    if len(done) > 1:
        report.note("of a task's annotations, the ground truth or else the latest was read", where)
    return max(done[::-1], key=lambda a: (bool(a.get("ground_truth")), str(a.get("updated_at"))))


def _text_key(data: Record, results: list[dict[str, Json]]) -> str:
    """The field that was annotated, which the project's settings name and the export does not."""
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    quotes = [_quote(r["value"], "") for r in results[:5] if isinstance(r.get("value"), Mapping)]
    targets = {str(result.get("to_name")).lower() for result in results}
    if not texts:
        raise InputError(f"none of the fields {[*data]!r:.120} is a text; export a text project")

    def likelihood(key: str) -> tuple[int, ...]:
        found = sum(quote in texts[key] for quote in quotes)
        return found, key in targets, key == "text", len(texts[key])

    return max(texts, key=likelihood)


def _document(
    text: str, results: list[dict[str, Json]], id: str | None, where: str | None, report: Report
) -> Document:
    if _LINK.fullmatch(text):
        raise InputError(f"the task only links to its text, {text:.80}; put the text in its place")
    if (
        len(
            targets := {
                str(r["to_name"]) for r in results if _kind(r) == "labels" and "to_name" in r
            }
        )
        > 1
    ):
        raise InputError(
            f"the spans lie on several texts, {sorted(targets)!r:.80}; give each a task of its own"
        )
    mentions, links = [], []
    for number, result in enumerate(results):
        value = values.mapping(result.get("value", {}), "a result's value")
        kind = _kind(result)
        if kind == "relation":
            head, tail = (str(required(result, key)) for key in ("from_id", "to_id"))
            ends = {"left": [(tail, head)], "bi": [(head, tail), (tail, head)]}
            links += [
                standoff.Link(a, b, name, score=result.get("score"))
                for name in _labels(result)
                for a, b in ends.get(str(result.get("direction")), [(head, tail)])
            ]
        elif kind == "labels":
            region, quote = str(result.get("id", number)), _quote(value, text)
            bounds = [values.bounds(value, "start", "end")]
            score = result.get("score", value.get("score"))
            mentions += [Mention(region, bounds, n, quote, score=score) for n in _labels(value)]
        else:
            control = result.get("from_name")
            report.note(f"the {kind!s:.40} of the control {control!r:.40} were left out", where)
    return standoff.document(text, mentions, links, report, where, id=id)


def _kind(result: Record) -> str:
    return spelling_key(str(result.get("type", "labels")))


def _labels(item: Record) -> list[str | None]:
    return [*map(label, items(item.get("labels", ()), "the labels"))] or [None]


def _quote(value: Record, text: str) -> str:
    quote = values.string(value.get("text") or "", "a span's text")
    # The editor spells out the line breaks in a span.
    return quote if "\\n" not in quote or quote in text else quote.replace("\\n", "\n")
