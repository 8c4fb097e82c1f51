"""Led3D trained by the `frll` study's own stage, and the depth recognisers on heads that it has not seen."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import new_study, shared_folder, time_command, time_function
from morphkit.faces3d.ict import ict_head
from morphkit.files import read_json
from morphkit.recognition.depth import Geometric, Led3D
from morphkit.study.layout import model_folder
from tests.clouds.heads import FACE, ict_model
from tests.clouds.test_depth import eer, unseen_heads

_DATASET = "heads_synthetic"


def embedding(name, recognizer, heads):
    maps = heads.reshape(-1, *heads.shape[2:])
    timing = time_function(f"`embed`, {name}, per map", lambda: recognizer.embed(maps), repeats=2, items=len(maps))
    return timing.noting(f"cold is all {len(maps)} maps; EER {eer(recognizer, heads):.2f}% on {len(heads)} heads")


def measure():
    unseen = unseen_heads(ict_model(shared_folder(), FACE), 100)
    ict_head()  # downloaded before the clock starts
    with TemporaryDirectory() as folder:
        study = new_study(Path(folder, "study"), "frll")
        command = "morphkit", "stage", "train_depth", _DATASET, "led3d"
        timing = time_command("`morphkit stage train_depth`, Led3D", *command, cwd=study, repeats=1)
        trained = study / model_folder(_DATASET, "led3d")
        record = read_json(trained / "training.json")
        yield timing.noting(f"{record['steps']} steps on {record['data']}; warm finds the weights in the cache")
        yield embedding("Led3D", Led3D(weights=trained / record["weights"]), unseen)
    yield embedding("geometric", Geometric(), unseen)
