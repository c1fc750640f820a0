import pytest

from tests.toolchain.operators.projects import EXAMPLE, Project


@pytest.fixture
def project(toolchain, tmp_path):
    return Project(toolchain, tmp_path)


@pytest.fixture(scope="session")
def example(toolchain, tmp_path_factory):
    """The example, built in a path with a space and Chinese in it, and installed. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("example") / "my 算子"
    folder.mkdir()
    project = Project(toolchain, folder)
    assert project.generate().returncode == 0
    project.overlay()
    project.run_file = project.package()
    project.install(project.run_file)
    project.compile_caller(EXAMPLE / "AclNNInvocation" / "main.cpp")
    return project
