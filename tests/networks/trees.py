"""Small trees shaped like the licensed datasets, with ORL's faces in them."""

import bz2
import io

from PIL import Image

from tests.support import orl_photo


def encoded(pixels, kind):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, quality=95)
    return buffer.getvalue()


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def feret_tree(folder, subjects=(1, 2, 3)):
    """Each subject has three frontal photos, a profile, a smaller copy and a ground truth."""
    for subject in subjects:
        data, name = folder / f"dvd{1 + subject % 2}/data", f"{subject:05}"
        for photo, ending in enumerate(["930831_fa", "930831_fb_a", "940422_fa", "930831_pl"], 1):
            packed = bz2.compress(encoded(orl_photo(subject, photo), "PPM"))
            put(data / "images" / name / f"{name}_{ending}.ppm.bz2", packed)
        put(folder / "dvd1/data/smaller" / name / f"{name}_920101_fa.ppm.bz2", packed)
        truth = f"id=cfrS{name}\ngender={'Female' if subject == 4 else 'Male'}\nyob=1943\nrace=White\n"
        put(data / "ground_truths/name_value" / name / f"{name}.txt", truth.encode())
    return folder


def frgc_tree(folder, subjects=(5, 6, 7), photos=3):
    """Each subject's first photo is a snapshot, and the others are controlled."""
    names = (f"nd1/Fall2003/045{subject:02}d{40 * at}.jpg" for subject in subjects for at in range(2, photos + 1))
    listed = "".join(f'<biometric-signature><presentation file-name="{name}"/></biometric-signature>' for name in names)
    space = "http://www.bee-biometrics.org/schemas/sigset/0.1"
    put(
        folder / "BEE_DIST/FRGC2.0/signature_sets/experiments/FRGC_Exp_2.0.4_Target.xml",
        f'<biometric-signature-set xmlns="{space}">{listed}</biometric-signature-set>'.encode(),
    )
    for subject in subjects:
        for photo in range(1, photos + 1):
            place = "Spring2003/045{:02}d{:02}.JPG" if photo < 3 else "Fall2003/2003-245/045{:02}d{:02}.jpg"
            put(folder / "nd1" / place.format(subject, 40 * photo), encoded(orl_photo(subject, photo), "JPEG"))
        put(folder / f"nd1/Fall2003range/045{subject:02}d01.ppm", b"the texture of a range scan")
    return folder
