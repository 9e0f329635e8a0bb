"""Whether text is for the English parser, which is the one that nobody has to name."""

from collections.abc import Iterable
from itertools import islice

from syntaxre.errors import InputError
from syntaxre.text.document import Document

_SAMPLE_WORDS = 2000
_TELLING_WORDS = 30  # fewer different words in Latin letters may be names, or a list of terms
_LAST_LATIN = "\u024f"


def check_english(documents: Iterable[Document]) -> None:
    sample = [*islice(documents, _SAMPLE_WORDS // 10)]
    words = [
        *islice((word for d in sample for word in d.words[:200] if word.isalpha()), _SAMPLE_WORDS)
    ]
    letters = "".join(words)
    other_script = 2 * sum(letter > _LAST_LATIN for letter in letters) > len(letters)
    if not (other_script or len({word for word in words if word.islower()}) >= _TELLING_WORDS):
        return
    import py3langid

    text = " ".join((d.text or " ".join(d.words[:200]))[:1000] for d in sample)
    if (language := py3langid.classify(text)[0]) != "en":
        raise InputError(
            f"the text seems to be in the language {language!r}, and the default parser is for "
            "English; name a spaCy pipeline for it with --parser (in Python, parser=), such as "
            "de_core_news_sm or zh_core_web_sm, or en_core_web_sm if it is English after all",
            sample[0].where,
        )
