import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Notebooks build on each other's run folders, so one worker runs them all, in order."""
    for item in items:
        group = "notebooks" if item.path.suffix == ".ipynb" or item.path.stem == "test_release_1" else "tests"
        item.add_marker(pytest.mark.xdist_group(group))
