import pytest
from reference import FOLDER


@pytest.fixture(scope="session")
def reference():
    """The folder of reference tables and expected results, which is not part of the project."""
    if FOLDER is None:
        pytest.skip("set DTREE_LAB_REFERENCE to the folder of reference data")
    return FOLDER
