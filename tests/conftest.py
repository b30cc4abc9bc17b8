import pytest
import torch

import restyle
from restyle.data import toy as grammar
from restyle.experiments.experiment import Experiment

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def yelp():
    return restyle.load("yelp")


@pytest.fixture(scope="session")
def reviews():
    return restyle.load()


@pytest.fixture(scope="session")
def yelp_paper():
    return restyle.load("yelp-paper")


@pytest.fixture(scope="session")
def toy():
    return grammar.reviews()


@pytest.fixture(scope="session")
def paper_run(tmp_path_factory):
    """The `paper` recipe at smoke scale. The notebooks train and check `best`."""
    sliders = {"lambda_c": 0.2, "beta": 0.9, "step_size": 0.1}
    run = Experiment({"recipe": "paper", "sliders": sliders, "out": str(tmp_path_factory.mktemp("paper"))})
    run.train()
    return run
