import pytest

from repositories import Repository


@pytest.fixture
def repo(roost):
    made = Repository(roost, roost.project / "shop")
    made.commit("app.py", "".join(f"line {number}\n" for number in range(1, 21)))
    made.commit(".gitignore", ".env\nbuild/\n")
    return made
