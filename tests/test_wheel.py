"""The built wheel does the same job away from the checkout."""

import os
import re
import subprocess
import sys
import sysconfig
import venv

import httpx
import pytest

from tests.support.studio import ROOT, Studio

pytestmark = pytest.mark.slow


def install_wheel(folder):
    """Into a new environment, which borrows the dependencies of this one and so needs no network."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(folder / "env", with_pip=True, symlinks=True)
    install = [folder / "env/bin/pip", "install", "--no-deps", "--no-index", *folder.glob("*.whl")]
    subprocess.run(install, check=True, capture_output=True)
    # A folder named in a .pth file is not searched for more of them, so the checkout's own stays out of the path.
    (next(folder.glob("env/lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/swarmstudio"


def test_the_installed_command_runs_a_team_and_serves_its_pages(tmp_path, monkeypatch):
    monkeypatch.delitem(os.environ, "PYTHONPATH", raising=False)
    studio = Studio(tmp_path, program=[str(install_wheel(tmp_path))])
    try:
        where = studio.command("shell", "--no-imports", "-c", "import runs; print(runs.__file__)")
        assert where.stdout.startswith(str(tmp_path)), where.stderr
        ran = studio.command("run", "travel-desk", "A week in Lisbon", "--model", "dry-run", "--json")
        assert ran.returncode == 0, ran.stderr
        studio.start()
        with httpx.Client(base_url=studio.url, follow_redirects=True, timeout=60, trust_env=False) as browser:
            link = re.search(r"http\S+/welcome/\S+", studio.output)[0]
            browser.get(link)
            account = {"username": "chief", "password1": "a long phrase", "password2": "a long phrase"}
            browser.post(link, data={**account, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
            history = browser.get("/runs/").text
            assert "A week in Lisbon" in history
            run_page = browser.get(re.search(r"/runs/[0-9a-f-]{36}/", history)[0]).text
            files = re.findall(r'"(/static/[^"]+)"', history + run_page)
            assert {browser.get(path).status_code for path in files} == {200}
    finally:
        studio.close()
