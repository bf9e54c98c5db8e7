"""The Jupyter server's settings for the course, shared by `dtree-lab` and JupyterHub."""

from typing import Any

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from traitlets.config import Config

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
MOST_UPLOADED = 100_000_000  # bytes; above the reader's limit, so that it can say what that is

CONFIG = Config(
    ServerApp={"kernel_websocket_connection_class": "dtree_lab.server.LabConnection"},
    ContentsManager={"pre_save_hook": "dtree_lab.server.keep_pictures"},
    # "/doc" is JupyterLab's simple interface, which starts with the file browser closed.
    LabApp={"default_url": "/doc/tree/00_start_here.ipynb"},
)


class LabConnection(ZMQChannelsWebsocketConnection):
    """A kernel's websocket, set up for dragging sliders and uploading tables."""

    def connect(self) -> Any:
        # Nagle's algorithm would hold a drag to 20 frames a second.
        self.websocket_handler.set_nodelay(True)
        # Past its usual 10 MB the socket closes without a word, and an upload just vanishes.
        socket: Any = self.websocket_handler.ws_connection
        socket.params.max_message_size = MOST_UPLOADED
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
