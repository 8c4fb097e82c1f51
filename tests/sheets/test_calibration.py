import numpy as np
import pytest
from ruamel.yaml import YAML
from scipy import ndimage

from morphkit.errors import MorphkitError
from morphkit.images import read_image
from morphkit.printscan.calibrate import calibrate_medium
from morphkit.printscan.fitting import fit_medium
from morphkit.printscan.simulate import SimulatedMedium
from tests.sheets.paper import Devices
from tests.support import run as command

LEVELS = np.arange(256)


def tone_of(medium):
    """What the medium makes of each flat grey."""
    quiet, rng = medium.model_copy(update={"grain": None}), np.random.default_rng(0)
    return np.array([quiet.apply(np.full((4, 4, 3), level, np.uint8), rng).mean() for level in LEVELS])


def assert_recovers(medium, devices):
    blur, tone_error = np.hypot(medium.printer_blur, medium.scanner_blur), tone_of(medium) - devices.tone(LEVELS)
    print(f"blur {blur:.2f} px for {devices.blur}; tone within {np.abs(tone_error).max():.1f} levels")
    assert blur == pytest.approx(devices.blur, rel=0.15) and np.abs(tone_error).max() < 3


def test_it_recovers_the_devices_through_paper(printed, ingested):
    found = calibrate_medium(printed.folder, cache=ingested[0] / ".cache")
    assert (found.fitted_sheets, found.held_out_sheets, found.held_out_photos) == ([1, 3], [2], 12)
    assert_recovers(found.medium, Devices())
    fitted, digital = found.agreement["fitted"], found.agreement["digital"]
    assert fitted.rms < digital.rms / 3 and fitted.colour_error < 1.5 < found.agreement["default"].colour_error
    assert fitted.noise == pytest.approx(found.scan_noise, rel=0.25) and 90 < fitted.detail < 110


@pytest.mark.slow
def test_a_soft_dark_medium_through_the_command(printed, run):
    devices = Devices(blur=2.2, gamma=1.35, levels=(30, 228), saturation=0.75, noise=6)
    for sheet in (1, 2):
        devices.save(devices.scan(printed.pages[sheet]), run / f"scans/{sheet}.png")
    (entry,) = YAML(typ="safe").load(command("morphkit", "sheets", "calibrate", run).stdout)["media"].values()
    assert entry.pop("kind") == "simulated"
    medium = SimulatedMedium(**entry)
    assert_recovers(medium, devices)
    assert np.array(medium.colour)[:, :3] == pytest.approx(0.75 * np.eye(3) + 0.25 / 3, abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "own"), [(0, 1), (1.0, 0)])
def test_it_recovers_grain(originals, size, own):
    rng, pairs = np.random.default_rng(0), []
    for image in (read_image(originals / f"scene {at}.png") for at in range(8)):
        noise = ndimage.gaussian_filter(rng.standard_normal((600, 600, 3 if own else 1)), (size, size, 0))
        scan = ndimage.gaussian_filter(30 + 0.75 * image, (1, 1, 0)) + 5 * noise / noise.std()
        pairs.append((image, np.rint(scan).clip(0, 255).astype(np.uint8)))
    medium = fit_medium(pairs, None)
    assert medium.grain[1:-1] == pytest.approx([5] * 4, rel=0.1) and medium.edge_noise < 0.5
    assert medium.grain_size == pytest.approx(size, abs=0.25) and medium.grain_colour == pytest.approx(own, abs=0.05)


def test_grain_and_colour_do_what_their_settings_say():
    plain = {"printer_blur": 0, "scanner_blur": 0, "dark_noise": 0, "tone": [0, 255]}
    image, rng = np.full((600, 600, 3), (200, 100, 50), np.uint8), np.random.default_rng(0)
    swapped = SimulatedMedium(**plain, colour=[[0, 1, 0, 0], [1, 0, 0, 5], [0, 0, 0.5, 0]]).apply(image, rng)
    assert swapped[9, 9].tolist() == [100, 205, 25]
    grainy = SimulatedMedium(**plain, grain=[0, 10.2], grain_size=1.5, grain_colour=0.36).apply(image, rng)
    pixels = grainy.reshape(-1, 3)
    assert pixels.std(0) == pytest.approx([8, 4, 2], rel=0.05) and pixels.mean(0) == pytest.approx(image[0, 0], abs=0.2)
    assert np.corrcoef(pixels.T)[0, 1] == pytest.approx(0.64, abs=0.03)


def test_it_needs_a_sheet_to_leave_out(run):
    with pytest.raises(MorphkitError, match="needs two"):
        calibrate_medium(run, cache=run.parent / "cache")
