import pytest

from tablet.exporters import export


@pytest.mark.parametrize("to", ["llamafactory", "coco"])
def test_an_export_is_the_same_on_any_number_of_workers(sample_release, tmp_path, monkeypatch, to):
    monkeypatch.setattr("tablet.workers._ITEMS_A_BATCH", 1)

    def files(workers):
        out = tmp_path / "export"
        done = export(sample_release, to, out, split="test", workers=workers)
        found = {path.relative_to(out): path.read_bytes() for path in out.rglob("*.*")}
        out.rename(tmp_path / str(workers))
        return found, done.written, done.left_out

    expected = files(1)
    assert sum(path.suffix == ".png" for path in expected[0]) > 2
    assert files(2) == expected
