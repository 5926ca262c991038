import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from evaluation.adapters import hub
from evaluation.adapters.model_cache import Revision, cache_folder, reserved
from evaluation.errors import ModelError, TransientError

ROOM_FOR_TWO = 2500


@pytest.fixture
def publish(fake_hub, tmp_path):
    """Models of about 1,000 bytes, which all have the same commit unless told otherwise."""
    (empty := tmp_path / "empty").mkdir()

    def publish(name, **fields):
        files = {"config.json": b"{}", "model.safetensors": repr((name, fields)).encode().ljust(1000)}
        fake_hub.add(f"org/{name}", empty, files, **fields)
        return hub.resolve(f"org/{name}")

    return publish


def use(*models, limit=ROOM_FOR_TWO):
    for model in models:
        with reserved(model, limit):
            hub.download(model)


def cached():
    return sorted(file.parents[2].name[-1] for file in cache_folder().glob("*/snapshots/*/model.safetensors"))


def test_the_least_recently_used_model_makes_way(publish):
    a, b, c = map(publish, "abc")
    use(a, b, a, c)
    assert cached() == ["a", "c"]
    assert not list(cache_folder().glob("models--org--b"))


def test_the_owners_models_neither_count_nor_go(publish):
    a, b, c, d = map(publish, "abcd")
    hub.download(a)
    use(a, b, c, d)
    assert cached() == ["a", "c", "d"]


def test_a_reservation_that_downloaded_nothing_claims_nothing(publish):
    a, b, c = map(publish, "abc")
    with reserved(a, ROOM_FOR_TWO):
        pass
    hub.download(a)
    use(b, c, limit=1500)
    assert cached() == ["a", "c"]


def test_evicting_a_revision_spares_the_files_that_another_shares(publish):
    old, new = publish("a"), publish("a", commit="1" * 40)
    use(old, new, publish("b"))
    assert cached() == ["a", "b"]
    assert hub.find_cached("org/a", "1" * 40)
    assert len(list(cache_folder().glob("models--org--a/blobs/*"))) == 2


def test_reserved_models_stay_and_nothing_goes_in_vain(publish):
    a, b, c = map(publish, "abc")
    use(a, b)
    with reserved(b, ROOM_FOR_TWO), pytest.raises(TransientError, match="no room"):
        use(c, limit=1500)
    assert cached() == ["a", "b"]


def test_another_processs_hold_lasts_until_it_is_killed(publish):
    a, b = map(publish, "ab")
    use(a)
    code = "import fcntl, sys; fcntl.flock(file := open(sys.argv[1]), fcntl.LOCK_SH); print(flush=True); input()"
    command = [sys.executable, "-c", code, Revision("org/a", a.info.revision).lock]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(TransientError, match="no room"):
            use(b, limit=1500)
        holder.kill()
    use(b, limit=1500)
    assert cached() == ["b"]


def test_what_a_killed_download_left_is_removed(publish):
    use(a := publish("a"))
    (partial := cache_folder() / "models--org--a/blobs/abc.123.incomplete").touch()
    use(a)
    assert not partial.exists()


def test_a_model_above_the_limit_is_refused_for_good(publish):
    with pytest.raises(ModelError, match="model cache is limited"):
        use(publish("a"), limit=500)


def test_a_full_disk_holds_up_only_what_must_be_downloaded(publish, monkeypatch):
    use(a := publish("a"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    use(a)
    with pytest.raises(TransientError, match="disk has"):
        use(publish("b"))


def test_a_cache_that_cannot_be_written_is_an_outage(publish):
    cache_folder().touch()
    with pytest.raises(TransientError, match="Cannot write to the model cache"):
        use(publish("a"))
