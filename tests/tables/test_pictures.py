import io

import numpy as np
import pytest
from PIL import Image

from tablet.tables.pictures import read_picture, thumbnail


@pytest.mark.parametrize(("kind", "white"), [("u2", 65535), ("u2", 4095), ("i4", 255), ("f4", 1), ("f4", 255)])
def test_a_deep_scan_keeps_its_black_grey_and_white(kind, white):
    Image.fromarray((np.array([[0, 0.2, 1]]) * white).astype(kind)).save(scan := io.BytesIO(), "TIFF")
    for png in (read_picture(scan.getvalue()), thumbnail(scan.getvalue(), None, None)):
        assert np.asarray(Image.open(io.BytesIO(png)).convert("L")).tolist() == [[0, 51, 255]]
