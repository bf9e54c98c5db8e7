"""The Jupyter server's settings for the course, shared by `dtree-lab` and JupyterHub."""

from typing import Any

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from traitlets.config import Config

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

CONFIG = Config(
    ServerApp={"kernel_websocket_connection_class": "dtree_lab.server.NoDelayConnection"},
    ContentsManager={"pre_save_hook": "dtree_lab.server.keep_pictures"},
    # "/doc" is JupyterLab's simple interface, which starts with the file browser closed.
    LabApp={"default_url": "/doc/tree/00_start_here.ipynb"},
)


class NoDelayConnection(ZMQChannelsWebsocketConnection):
    """A kernel's websocket without Nagle's algorithm, which holds a drag to 20 frames a second."""

    def connect(self) -> Any:
        self.websocket_handler.set_nodelay(True)
        return super().connect()


def keep_pictures(model: dict[str, Any], **_: Any) -> None:
    """Save each lab as its still picture, since a saved widget reopens as "model not found"."""
    if model.get("type") != "notebook" or not model.get("content"):
        return
    notebook = model["content"]
    notebook.get("metadata", {}).pop("widgets", None)
    for cell in notebook.get("cells", []):
        for output in cell.get("outputs", []):
            if "text/html" in output.get("data", {}):
                output["data"].pop(WIDGET_VIEW, None)
