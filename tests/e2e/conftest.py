import shutil
import signal

import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402

# A run that was started in the background ignores these, and every program under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGQUIT, signal.SIGHUP):
    signal.signal(number, signal.SIG_DFL)


@pytest.fixture(scope="session", autouse=True)
def private_folder():
    """The folder that holds this run's index cache and sockets."""
    with harness.private_folders() as folder:
        yield folder


@pytest.fixture
def start(tmp_path):
    """Starts programs, as `harness.Program` does, in the test's folder, and kills them when the test ends."""
    programs = []

    def start_program(assembly, *arguments, **options):
        programs.append(harness.Program(assembly, *arguments, **{"cwd": tmp_path, **options}))
        return programs[-1]

    yield start_program
    for program in programs:
        program.kill()


@pytest.fixture(scope="session", autouse=True)
def remove_files_after_success(request, tmp_path_factory):
    """Cores take hundreds of megabytes each, so a run keeps its files only when a test has failed."""
    yield
    if not request.session.testsfailed:
        shutil.rmtree(tmp_path_factory.getbasetemp(), ignore_errors=True)
