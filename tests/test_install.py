"""The package works with no checkout. These tests download from the package index."""

import os
import shutil
import subprocess
import sys
import venv

import pytest

from minibpe.course.materials import chapters

from helpers import ROOT

pytestmark = pytest.mark.skipif(
    not os.environ.get("MINIBPE_TEST_INSTALL"), reason="slow: set MINIBPE_TEST_INSTALL=1 to run it"
)


def test_a_wheel_and_a_git_url_carry_the_course(tmp_path):
    def run(*command):
        return subprocess.check_output(list(map(str, command)), cwd=tmp_path, text=True)

    venv.create(tmp_path / "env", with_pip=True)
    python = shutil.which(
        "python", path=tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    )
    run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    [wheel] = (tmp_path / "dist").glob("*.whl")

    run(python, "-m", "pip", "install", f"git+{ROOT.as_uri()}")
    assert "jupyter" not in run(python, "-m", "pip", "list").lower()
    assert (
        run(python, "-c", "import minibpe; print(minibpe.train('abab', 257).encode('ab'))")
        == "[256]\n"
    )
    run(python, "-m", "minibpe", "course", "from-git")
    assert len(list(tmp_path.glob("from-git/notebooks/[01]*.ipynb"))) == len(chapters())

    run(python, "-m", "pip", "uninstall", "--yes", "minibpe")
    run(python, "-m", "pip", "install", f"{wheel}[course]")
    run(python, "-m", "minibpe", "course", "mine")
    chapter = tmp_path / "mine" / "notebooks" / chapters()[2].name
    where = "import minibpe; print(minibpe.__file__)"
    assert str(tmp_path) in run(python, "-c", where)
    page = run(python, "-m", "nbconvert", "--execute", "--to", "html", "--stdout", chapter)
    assert "not attempted yet" in page
