import pytest

from examples.hugging_face_trainer import train
from tests.support import corpus, review


@pytest.mark.parametrize("model", ["agcn+", "late", "joint"])
def test_the_example_learns(model, backbone_folder, tmp_path):
    settings = {"output_dir": tmp_path, "use_cpu": True, "learning_rate": 5e-3, "report_to": []}
    settings |= {"num_train_epochs": 10, "save_strategy": "no"}
    trainer = train([*map(review, corpus(80))], model, backbone_folder, **settings)
    found = trainer.predict([*map(review, corpus(20, seed=1))])
    assert (found.predictions.argmax(1) == found.label_ids).mean() >= 0.9
