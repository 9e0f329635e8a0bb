import pytest

from syntaxre import InputError, InputWarning, Rolesets

FRAMES = '<frameset><roleset id="{}.01"><role n="0" descr="operator"/></roleset></frameset>'


def test_a_bad_frame_file_is_named_and_the_others_are_read(save, tmp_path):
    bad = save(FRAMES.format("go").replace("</roleset>", "</role>"), "go.xml")
    save(FRAMES.format("run"), "run.xml")
    with pytest.warns(InputWarning, match=r"go.xml:1: invalid XML.*no descriptions"):
        assert Rolesets(tmp_path).roles == {"run.01": {"0": "operator"}}
    with pytest.raises(InputError, match="invalid XML"):
        Rolesets(bad)
