import itertools
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from skimage import data

from plgui import PlguiError
from plgui.restore.half_size import HalfSizeSolver
from plgui.runtime.files import shipped
from plgui.runtime.weight_files import RECIPES
from plgui.training import lessons, loop
from plgui.training.captures import random_capture
from plgui.training.recipes import recipe_named


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    Image.fromarray(data.coffee()).save(folder / "coffee.png")
    return folder


@pytest.mark.parametrize("name", RECIPES)
def test_each_shipped_file_is_what_its_recipe_makes(tmp_path, images, device, name):
    losses = [loss for _, loss in loop.train(recipe_named(name, images), 2, tmp_path / "new.safetensors", device)]
    assert np.isfinite(losses).all()
    new, old = (
        safetensors.torch.load_file(p)
        for p in (tmp_path / "new.safetensors", shipped("weights", f"{name}.safetensors"))
    )
    assert {key: (t.shape, t.dtype) for key, t in new.items()} == {
        key: (t.shape, torch.float16) for key, t in old.items()
    }


@pytest.mark.parametrize("name", RECIPES)
def test_each_shipped_file_has_learnt_its_recipes_task(images, name):
    def loss(weights):
        torch.manual_seed(0)
        model = (recipe := recipe_named(name, images)).model()
        model.load_state_dict(weights or model.state_dict())
        return recipe.loss(model, np.random.default_rng(0), torch.device("cpu")).item()

    learnt = loss(safetensors.torch.load_file(shipped("weights", f"{name}.safetensors")))
    start = untrained = loss(None)
    if name == "solver-half":  # Its recipe starts from a solver that has learnt most of the task.
        untrained = loss(HalfSizeSolver().state_dict())
    assert 0 < learnt < min(start, 0.9 * untrained)


def test_the_weights_stay_within_their_budget():
    files = list(shipped("weights", "").glob("*.safetensors"))
    assert {file.stem for file in files} == set(RECIPES)
    assert sum(file.stat().st_size for file in files) < 25e6


def test_a_stopped_run_resumes_to_the_same_result(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 2)
    recipe, cpu = replace(recipe_named("ktn", None), learning_rate=0.02), torch.device("cpu")
    whole = list(loop.train(recipe, 5, tmp_path / "whole.safetensors", cpu))
    list(itertools.islice(loop.train(recipe, 5, tmp_path / "parts.safetensors", cpu), 3))
    assert list(loop.train(recipe, 5, tmp_path / "parts.safetensors", cpu)) == whole[2:]
    assert whole[-1][1] < whole[0][1]


def test_a_pool_draws_only_its_latest_lessons_and_none_twice_in_a_batch(monkeypatch):
    monkeypatch.setattr(lessons, "STEPS_KEPT", 3)
    numbers, rng = itertools.count(), np.random.default_rng(0)
    pool = lessons.Pool(lambda _: [torch.tensor([next(numbers)])], fresh=2)
    batches = [sorted(pool.batch(6, rng, torch.device("cpu"))[0].tolist()) for _ in range(5)]
    assert batches[0] == [0, 1]
    assert batches[-1] == [4, 5, 6, 7, 8, 9]


def test_simulated_samples_agree_with_their_scene():
    for seed in range(40):
        capture = random_capture(np.random.default_rng(seed), [data.coffee()], 64, 3)
        observation = capture.observation
        assert observation.counts.isfinite().all()
        if observation.seen.amax(1).all() and not observation.clipped.any() and not observation.processed:
            recorded = (observation.counts * observation.seen / observation.density).mean()
            assert recorded.item() == pytest.approx(capture.scene.mean().item(), rel=0.05, abs=0.2)


def test_a_solver_needs_photographs(tmp_path):
    with pytest.raises(PlguiError, match="--images"):
        recipe_named("solver-grey", tmp_path)
