"""Images and sounds that a file of questions names."""

import io
import struct
import zlib

import numpy as np
import pytest
import soundfile
from PIL import Image, PngImagePlugin

from evaluation import evaluate
from evaluation.data import audio, images, media, questions
from evaluation.errors import DataError
from evaluation.running.planning import plan_items
from evaluation.suites import fitting
from evaluation.suites.own import suite_from_file
from tests.support.pictures import Perceiver, colour_files, picture, tone, zip_of


@pytest.fixture
def written(tmp_path, monkeypatch):
    """Writes files in a folder, and gives the path of the first."""
    monkeypatch.setenv("SEXTANT_HOME", str(tmp_path / "home"))

    def write(files):
        for name, content in files.items():
            (file := tmp_path / "lab" / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "lab" / next(iter(files))

    return write


def claiming_size(width, height):
    """A PNG whose header alone is large."""
    header = b"IHDR" + struct.pack(">II", width, height) + picture("red")[24:29]
    return picture("red")[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture("red")[33:]


def stored(written, kind, content):
    """The file as a command stores it, which must also be as an upload does."""
    files = {"q.csv": f"question,{kind},answer\nWhat?,file,x\n", "file": content}
    reading = questions.read(archive := zip_of(files), "q.zip")
    questions.store_files(archive, reading)
    kept = media.read(*reading.questions[0].media)
    assert questions.read_file(written(files)).questions == reading.questions
    return kept


@pytest.mark.parametrize("kind", ["JPEG", "MPO", "PNG", "WEBP"])
def test_a_photograph_is_turned_upright_and_stored_without_its_place(written, kind):
    (sideways := Image.new("RGB", (16, 8), "white")).paste("black", (0, 0, 8, 8))
    (exif := Image.Exif())[0x0112] = 6
    exif.get_ifd(0x8825)[0x1B] = b"Elm Street"
    (text := PngImagePlugin.PngInfo()).add_text("Place", "Elm Street")
    notes = {"exif": exif, "xmp": b"Elm Street", "comment": b"Elm Street", "pnginfo": text, "progressive": True}
    second = {"save_all": True, "append_images": [sideways]} if kind == "MPO" else {}
    photograph = images.encode(sideways, kind, **notes, **second) + b"a video of Elm Street"
    upright = images.decode(kept := stored(written, "image", photograph))
    assert (upright.size, upright.getpixel((4, 2))[0] < 30, upright.info) == ((8, 16), True, {})
    assert (b"Elm" in kept, upright.tobytes()) == (False, images.decode(photograph).tobytes())


@pytest.mark.parametrize(
    ("kind", "options"),
    [("WAV", {}), ("WAV", {"endian": "BIG"}), ("FLAC", {}), ("OGG", {}), ("OGG", {"subtype": "OPUS"}), ("MP3", {})],
)
def test_a_recording_is_stored_without_its_tags(written, kind, options):
    with soundfile.SoundFile(stream := io.BytesIO(), "w", 16000, 1, format=kind, **options) as recording:
        recording.title, recording.comment = "Elm Street", "Elm Street " * 100
        recording.write(np.sin(np.arange(4000) / 5) / 2)
    kept = stored(written, "audio", tagged := stream.getvalue())
    assert (b"Elm" in tagged, b"Elm" in kept) == (True, False)
    assert np.array_equal(audio.decode(kept), audio.decode(tagged))


@pytest.mark.parametrize(
    ("content", "pixel"),
    [
        (picture((0, 0, 0, 0), mode="RGBA"), (255, 255, 255)),
        (picture((0, 0, 0, 0), "WEBP", mode="RGBA", lossless=True), (255, 255, 255)),
        (picture(0, mode="P", transparency=0), (255, 255, 255)),
        (picture(257 * 100, mode="I;16"), (100, 100, 100)),
        (picture((0, 0, 0, 0), "JPEG", mode="CMYK"), (255, 255, 255)),
        (picture("blue", "WEBP", lossless=True), (0, 0, 255)),
    ],
    ids=["transparent", "transparent webp", "palette", "16 bits", "cmyk", "webp"],
)
def test_an_ordinary_image_is_read_as_it_looks(content, pixel):
    assert images.decode(content).getpixel((0, 0)) == pixel


def test_a_folder_and_its_zip_give_the_same_suite_and_each_row_gets_its_own_image(written):
    suite = suite_from_file(written(colour_files()))
    packed = {f"Colours/{name}": content for name, content in colour_files().items()}
    clutter = {"__MACOSX/Colours/._colours.csv": b"\0", "README.txt": b"Our colours."}
    assert suite_from_file(written({"colours.zip": zip_of(packed | clutter)})) == suite
    scores = evaluate(Perceiver(), suite).scores.scenarios["questions"]
    assert (scores.metrics["accuracy"].value, scores.clusters, fitting.inputs_of(suite)) == (1, 3, ("image", "text"))


def test_a_name_that_works_on_windows_or_macos_works_here(written):
    file = written({"q.csv": "Question,Image file,Answer\nWhat?,.\\Photos\\café.png,red\nWhy?,-,so\n"})
    written({"photos/cafe\u0301.PNG": picture("red")})
    first, second = questions.read_file(file).questions
    assert (media.read(*first.media), second.media) == (picture("red"), ())


@pytest.mark.parametrize(
    ("name", "packed"),
    [("Café 1", "cafe\u0301 1".encode()), ("søn", "søn".encode("cp850")), ("кот", "кот".encode("cp866"))],
)
def test_a_name_is_found_in_a_zip_that_does_not_say_its_encoding(name, packed):
    stand_in = "x" * len(packed)
    archive = zip_of({"q.csv": f"question,image,answer\nWhat?,{name}.png,red\n", f"{stand_in}.png": picture("red")})
    assert list(questions.read(archive.replace(stand_in.encode(), packed), "q.zip").files.values()) == [f"{name}.png"]


def test_one_question_about_many_images_is_no_repeat_and_its_answer_moves(written):
    rows = "".join(f"Which?,{number}.png,this,that\n" for number in range(12))
    shades = {f"{number}.png": picture((number, 0, 0)) for number in range(12)}
    reading = questions.read_file(written({"q.csv": f"question,image,answer,distractor\n{rows}"} | shades))
    assert (reading.notes, {question.gold for question in reading.questions}) == ((), {0, 1})


@pytest.mark.parametrize("header", ["audio,answer", "audio,text", "Audio file,Transcript", "File,Transcript"])
def test_a_sound_with_no_question_is_marked_by_its_word_errors(written, header):
    clips = {"a.wav": tone(rate=44100, channels=2), "b.flac": tone(kind="FLAC")}
    suite = suite_from_file(written({"q.csv": f"{header}\na.wav,The cat sat down.\nb.flac,the cat\n"} | clips))
    figures = evaluate(Perceiver("the cat sat up"), suite).scores.scenarios["questions"].metrics
    assert (figures["word_error_rate"].value, fitting.inputs_of(suite)) == (pytest.approx(3 / 6), ("audio",))


def test_a_recording_is_normalised_in_the_language_that_its_row_states(written):
    def suite_in(language):
        rows = f"audio,transcript,language\na.wav,um dia bom,{language}\n"
        return suite_from_file(written({"q.csv": rows, "a.wav": tone()}))

    # In English, "um" is a filler that need not be written.
    runs = [evaluate(Perceiver("dia bom"), suite_in(language)) for language in ("", "pt-BR")]
    assert [run.scores.overall.value for run in runs] == pytest.approx([1, 2 / 3])
    with pytest.raises(DataError, match="a code of two letters"):
        suite_in("Portuguese")


def test_no_copy_changes_the_people_in_a_file_or_the_words_of_a_transcript(written):
    rows = "question,image,audio,answer\n,,a.wav,He told Mary so.\nWhat is he holding?,a.png,,his hat\n"
    suite = suite_from_file(written({"q.csv": rows, "a.wav": tone(), "a.png": picture("red")}))
    items = plan_items(suite, "questions")
    assert {item.instance.references for item in items} == {("He told Mary so.",), ("his hat",)}
    assert [item.perturbation for item in items if not item.instance.text] == [None]


def test_among_other_questions_a_clip_counts_as_one(written):
    rows = "question,audio,answer\n,a.ogg,we all went home\nWho barks?,b.mp3,a dog\n"
    suite = suite_from_file(written({"q.csv": rows, "a.ogg": tone(kind="OGG"), "b.mp3": tone(kind="MP3")}))
    assert (
        evaluate(Perceiver("We all went home."), suite).scores.scenarios["questions"].metrics["accuracy"].value == 0.5
    )


@pytest.mark.parametrize("packed", [False, True], ids=["folder", "zip"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("What?,gone.png,,x", "the image file 'gone.png' is not "),
        ("What?,cut.png,,x", "the image file 'cut.png' is damaged"),
        ("What?,page.png,,x", "'page.png' is not a PNG, JPEG or WebP image"),
        ("What?,wide.png,,x", "'wide.png' has more than the limit of 50,000,000 pixels"),
        ("What?,vast.png,,x", "'vast.png' has more than the limit of 50,000,000 pixels"),
        ("What?,sub,,x", "'sub' is a folder"),
        ("What?,../red.png,,x", "'../red.png' leaves the folder"),
        ("What?,C:\\red.png,,x", "leaves the folder"),
        ("What?,/red.png,,x", "leaves the folder"),
        ("What?,https://example.test/red.png,,x", "is an address"),
        (",,red.png,x", "the audio file 'red.png' is damaged, or is not a WAV"),
        (",red.png,,x", "the question is empty"),
        (",,sub/a.wav,", "the answer is empty"),
    ],
)
def test_a_faulty_file_is_named_with_its_row(written, packed, row, message):
    files = {"q.csv": f"question,image,audio,answer\nWhat?,red.png,,red\n{row}\n", "red.png": picture("red")}
    files |= {"cut.png": picture("red", size=(99, 99))[:-60], "page.png": "<svg/>", "sub/a.wav": tone()}
    files |= {"wide.png": claiming_size(8000, 8000), "vast.png": claiming_size(60000, 60000)}
    with pytest.raises(DataError, match=f"In row 3, .*{message}"):
        questions.read_file(written({"q.zip": zip_of(files)} if packed else files))


@pytest.mark.parametrize("name", ["link.png", "linked/red.png"])
def test_a_link_is_not_followed(written, tmp_path, name):
    file = written({"q.csv": f"question,image,answer\nWhat?,{name},red\n"})
    (tmp_path / "red.png").write_bytes(picture("red"))
    file.with_name("link.png").symlink_to(tmp_path / "red.png")
    file.with_name("linked").symlink_to(tmp_path)
    with pytest.raises(DataError, match=r"In row 2, .* is a link"):
        questions.read_file(file)


def test_a_file_past_the_limit_on_bytes_is_refused_by_its_size(written):
    file = written({"q.csv": "question,image,answer\nWhat?,large.png,red\n", "large.png": ""})
    with file.with_name("large.png").open("wb") as large:
        large.truncate(images.MAX_BYTES + 1)
    with pytest.raises(DataError, match=r"'large\.png' holds more than the limit of 20 MB"):
        questions.read_file(file)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"red.png": b""}, "holds no file of questions"),
        ({"a.csv": b"", "b.json": b""}, "Both 'a.csv' and 'b.json' could be its questions"),
        (colour_files() | {"../red.png": b""}, "leaves its folder"),
    ],
)
def test_an_unclear_or_unsafe_zip_is_refused(files, message):
    with pytest.raises(DataError, match=f"Cannot use q.zip. .*{message}"):
        questions.read(zip_of(files), "q.zip")


def test_an_upload_without_its_files_says_how_to_send_them():
    with pytest.raises(DataError, match=r"In row 2, .*'red\.png' did not come with the questions\. Put them .* ZIP"):
        questions.read(colour_files()["colours.csv"], "colours.csv")
