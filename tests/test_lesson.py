"""Reading a teacher's lesson file."""

import json

import pytest
from starlette.testclient import TestClient

from capsnet import CapsNetError
from explorer.server.api import create_api

LESSON = """\
# Ma leçon

Notes that only the teacher reads.

## Un “7”

https://elsewhere.example/under/a/path/?tab=routing&index=11&lesson=4&projector=true&__theme=dark
Look **here**, <script>alert(1)</script>, or at [another](?index=3) in [the paper](https://example.org/a).

### Predict

How long?

### Reveal

[Then](http://192.168.0.7:7860/?tab=pose&offsets=0,0.1)

Longer.

## Only a scene

Open [the gallery](?tab=gallery) and look.
"""


@pytest.fixture
def serve(services, tmp_path):
    def lesson_of(content):
        path = tmp_path / "mine.md"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return TestClient(create_api(services, path)).get("/lesson").json()

    return lesson_of


def test_a_lesson_gives_scenes_from_any_host_and_its_markup_stays_text(serve):
    lesson = serve(LESSON)
    first, second = lesson["steps"]
    assert (lesson["title"], first["title"]) == ("Ma leçon", "Un “7”")
    assert (first["scene"], first["answer_scene"]) == ("tab=routing&index=11", "tab=pose&offsets=0,0.1")
    assert first["text"][0]["children"] == [
        "Look ",
        {"tag": "strong", "children": ["here"]},
        ", <script>alert(1)</script>, or at ",
        {"tag": "a", "children": ["another"], "scene": "index=3"},
        " in ",
        {"tag": "a", "children": ["the paper"], "href": "https://example.org/a"},
        ".",
    ]
    assert first["question"] == [{"tag": "p", "children": ["How long?"]}]
    assert (second["scene"], second["question"], second["answer"]) == ("tab=gallery", [], [])
    assert "only the teacher" not in json.dumps(lesson)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_from_windows_reads_the_same(serve, encoding):
    assert serve(("\ufeff" + LESSON.replace("\n", "\r\n")).encode(encoding)) == serve(LESSON)


@pytest.mark.parametrize(
    ("good", "bad", "complaint"),
    [
        ("index=11", "indx=11", "sets “indx”, which is not part of a scene (did you mean index?)"),
        ("index=11", "index=10000", "index cannot be “10000”"),
        ("tab=pose", "tab=posse", "tab cannot be “posse”"),
        ("?index=3", "?model=mine", "no model called “mine”"),
        ("https://example.org/a", "javascript:alert(1)", "“javascript:alert(1)” must begin with"),
        ("https://example.org/a", "notes.txt", "“notes.txt” leads neither"),
        ("/?tab=pose&offsets=0,0.1", "/paper.pdf", "is not a scene's"),
        ("**here**", "![here](https://example.org/a.png)", "cannot show here: image"),
        ("### Reveal", "### Answer", "but has “Predict”, “Answer”"),
        ("How long?", "", "Predict needs a question"),
        ("Longer.", "", "Reveal has no text"),
        ("Longer.", "?tab=gallery", "Reveal sets 2 scenes"),
    ],
)
def test_a_fault_is_named_with_its_step_at_start_up(serve, good, bad, complaint):
    with pytest.raises(CapsNetError, match=r"mine\.md, step 1 \(“Un “7””, from line 5\)") as refusal:
        serve(LESSON.replace(good, bad))
    assert complaint in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "has no steps"),
        ("## One\n\nWords alone.", "step 1 .* has no scene"),
        (LESSON.encode("cp1252"), "save it as UTF-8"),
        ("## One".encode("utf-16-le"), "save it as UTF-8"),
        (LESSON * 3000, "larger than the limit"),
    ],
    ids=["empty", "no scene", "cp1252", "no BOM", "huge"],
)
def test_a_file_that_is_no_lesson_is_refused(serve, content, complaint):
    with pytest.raises(CapsNetError, match=complaint):
        serve(content)


def test_a_missing_file_is_named(services, tmp_path):
    with pytest.raises(CapsNetError, match=r"Cannot read the lesson .*absent\.md: No such file"):
        create_api(services, tmp_path / "absent.md")
