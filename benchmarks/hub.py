"""A class on a real JupyterHub: each learner opens a lab and moves its slider once a second.

    python benchmarks/hub.py --learners 30 --seconds 60

For Linux. Needs `jupyterhub` in this environment and `configurable-http-proxy` on PATH. The hub
listens on loopback only, and ends with the run.
"""

import argparse
import ast
import json
import os
import secrets
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median, quantiles

import psutil
import websocket
from jupyter_client.session import Session

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browser

CELL = "import dtree_lab as dl\nlab = dl.labs.grow()\nlab"

# The same lines as in docs/hub.md.
LEARNER_CONFIG = """
from dtree_lab.cli import copy_lessons
from dtree_lab.server import CONFIG

c.merge(CONFIG)
copy_lessons(".")
"""

# The lab's two widgets, and two states of its slider: a step along, and back.
PROBE = """(
    lab.main.model_id,
    lab.frame.model_id,
    [{"index": (lab.main.index or 2) - 1}, {"index": lab.main.index}]
    if hasattr(lab.main, "index")
    else [
        {"value": lab.main.value + lab.main.step * (1 if lab.main.value < lab.main.max else -1)},
        {"value": lab.main.value},
    ],
)"""


def hub_config(home, port, token):
    scopes = ["admin:users", "admin:servers", "access:servers"]
    return {
        "JupyterHub": {
            "bind_url": f"http://127.0.0.1:{port}",
            "hub_bind_url": f"http://127.0.0.1:{browser.free_port()}",
            "authenticator_class": "null",
            "spawner_class": "simple",
            "services": [{"name": "benchmark", "api_token": token}],
            "load_roles": [{"name": "benchmark", "services": ["benchmark"], "scopes": scopes}],
            # Answer a request for a server only once it is up.
            "tornado_settings": {"slow_spawn_timeout": browser.PATIENCE},
        },
        "ConfigurableHTTPProxy": {"api_url": f"http://127.0.0.1:{browser.free_port()}"},
        "SimpleLocalProcessSpawner": {"home_dir_template": str(home / "{username}")},
        "Spawner": {
            "ip": "127.0.0.1",
            "default_url": "/doc/tree/00_start_here.ipynb",
            "args": ["--allow-root", "--LabApp.extension_manager=readonly"],
            "environment": {"JUPYTER_CONFIG_PATH": str(home / "etc")},
        },
    }


@contextmanager
def start_hub():
    with tempfile.TemporaryDirectory() as name:
        home, port, token = Path(name), browser.free_port(), secrets.token_hex()
        (home / "etc").mkdir()
        (home / "etc" / "jupyter_server_config.py").write_text(LEARNER_CONFIG)
        (home / "hub.json").write_text(json.dumps(hub_config(home, port, token)))
        hub = browser.Server(f"http://127.0.0.1:{port}/hub", token, home, home / "log")
        env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
        command = [sys.executable, "-m", "jupyterhub", "-f", "hub.json"]
        with browser.running(command, hub.log, cwd=home, env=env) as process:
            hub.wait(process, "users")
            yield hub


class Learner:
    """A learner's server and kernel, spoken to through the hub's proxy as a browser would."""

    def __init__(self, hub, name):
        hub.api(f"users/{name}", "POST")
        hub.api(f"users/{name}/server", "POST")
        self.pid = hub.api(f"users/{name}")["servers"][""]["state"]["pid"]
        url = f"{hub.url.removesuffix('/hub')}/user/{name}"
        server = browser.Server(url, hub.token, hub.folder / name, hub.log)
        kernel = server.api("kernels", "POST", {})["id"]
        self.session = Session()
        self.socket = websocket.create_connection(
            f"ws{url.removeprefix('http')}/api/kernels/{kernel}/channels",
            header={"Authorization": f"token {hub.token}"},
            timeout=browser.PATIENCE,
            http_no_proxy=["127.0.0.1"],
            # Checking each frame's bytes in Python would cost more than drawing the frame.
            skip_utf8_validation=True,
        )

    def close(self):
        self.socket.close()

    def ask(self, kind, content):
        """Send a message, and yield the kernel's answers until it has finished with it."""
        request = self.session.msg(kind, content) | {"channel": "shell"}
        self.socket.send(json.dumps(request, default=lambda date: date.isoformat()))
        awaited = {"idle", "execute_reply"} if kind == "execute_request" else {"idle"}
        while awaited:
            answer = json.loads(self.socket.recv())
            if answer["parent_header"].get("msg_id") == request["msg_id"]:
                awaited -= {answer["msg_type"], answer["content"].get("execution_state")}
                yield answer["content"]

    def open_lab(self, cell):
        request = {"code": cell, "silent": False, "user_expressions": {"probe": PROBE}}
        (reply,) = [answer for answer in self.ask("execute_request", request) if "status" in answer]
        result = reply["user_expressions"].get("probe", reply)
        if result["status"] != "ok":
            raise SystemExit(f"The lab did not open: {result['ename']}: {result['evalue']}")
        self.slider, self.frame, self.states = ast.literal_eval(result["data"]["text/plain"])

    def move(self, state):
        """Milliseconds from moving the slider until the new frame has arrived."""
        update = {"method": "update", "state": state, "buffer_paths": []}
        started = time.perf_counter()
        answers = self.ask("comm_msg", {"comm_id": self.slider, "data": update})
        frames = [time.perf_counter() for answer in answers if answer.get("comm_id") == self.frame]
        if not frames:
            raise SystemExit("Moving the slider brought no new frame.")
        return 1000 * (frames[-1] - started)

    def work(self, start, seconds):
        times = []
        for second in range(seconds):
            time.sleep(max(0, start + second - time.monotonic()))
            times.append(self.move(self.states[second % 2]))
        return times

    def megabytes(self):
        """Memory of the server and kernel together, and of the kernel alone."""
        server = psutil.Process(self.pid)
        # PSS divides shared libraries among their users, so it adds up to what the class needs.
        kernel = sum(child.memory_full_info().pss for child in server.children(recursive=True))
        return (server.memory_full_info().pss + kernel) / 1e6, kernel / 1e6


def report(learners, times):
    print(
        "| Learners | Moves | Median, ms | 95th percentile, ms | Worst, ms "
        "| MB a learner | Of which the kernel |\n|--:|--:|--:|--:|--:|--:|--:|"
    )
    response = [median(times), quantiles(times, n=20, method="inclusive")[-1], max(times)]
    memory = map(median, zip(*[learner.megabytes() for learner in learners], strict=True))
    figures = [len(learners), len(times), *response, *memory]
    print("|", " | ".join(f"{figure:.0f}" for figure in figures), "|")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--learners", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--cell", default=CELL, help="code that sets lab.main and lab.frame")
    parser.add_argument("--together", action="store_true", help="all move at the same instant")
    options = parser.parse_args()

    with start_hub() as hub, ExitStack() as stack:
        learners = []
        for number in range(options.learners):
            learners.append(stack.enter_context(closing(Learner(hub, f"learner{number}"))))
            learners[-1].open_lab(options.cell)
            for learner in learners:  # a socket that is not read misses its pings, and is closed
                list(learner.ask("kernel_info_request", {}))
        now, gap = time.monotonic(), 0 if options.together else 1 / len(learners)
        with ThreadPoolExecutor(len(learners)) as pool:
            jobs = [
                pool.submit(learner.work, now + number * gap, options.seconds)
                for number, learner in enumerate(learners)
            ]
        report(learners, [milliseconds for job in jobs for milliseconds in job.result()])


if __name__ == "__main__":
    main()
