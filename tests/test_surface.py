from tests.surface import ROOT, surface

PINNED = set((ROOT / "tests/surface.txt").read_text().splitlines())


def test_no_public_name_is_lost():
    assert PINNED - set(surface()) == set()


def test_a_new_public_name_is_pinned_on_purpose():
    assert set(surface()) - PINNED == set()
