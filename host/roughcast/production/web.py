"""The operator's page: a Flask application, and the server that runs it in a thread."""

import logging
import socket
import sys
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import waitress
from flask import Flask, Response, jsonify, request
from waitress import wasyncore
from werkzeug.exceptions import BadRequest, HTTPException, NotFound

from roughcast.production.display import describe_check
from roughcast.production.monitor import Machine
from roughcast.production.units import Unit, parse_roughness, unit_named
from roughcast.production.web_access import Access
from roughcast.production.web_state import overview_state, page_state, recipe_state
from roughcast_codegen.errors import DeviceError, InputError

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 4096
THREADS = 8  # an order holds one until its board answers; the others keep the screens current
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def _field(name: str, *kinds: type) -> Any:
    """A field of the request's JSON object."""
    body = request.json
    if not isinstance(body, dict) or name not in body or type(body[name]) not in kinds:
        raise BadRequest(f"{name} is missing, or of the wrong type")
    return body[name]


def _add_guards(app: Flask, access: Access) -> None:
    @app.before_request
    def guard() -> None:
        access.check_host(request)
        if request.method == "POST":
            access.check_write(request)

    @app.after_request
    def finish(response: Response) -> Response:
        response.headers.update(HEADERS)
        if request.method == "GET" and response.is_json and response.status_code == 200:
            response.add_etag()  # the page asks several times a second, and mostly nothing has changed
            response.make_conditional(request)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        return jsonify(error=error.description), error.code or 500

    app.register_error_handler(InputError, lambda error: (jsonify(error=str(error)), 400))
    app.register_error_handler(DeviceError, lambda error: (jsonify(error=str(error)), 503))


def create_app(machines: Sequence[Machine], access: Access, unit: Unit | None = None) -> Flask:
    """Each route takes `?machine=NAME`, and without it means the first."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    _add_guards(app, access)
    by_name = {machine.name: machine for machine in machines}

    def chosen() -> Machine:
        if (name := request.args.get("machine", machines[0].name)) not in by_name:
            raise NotFound(f"this monitor watches no machine called {name!r}")
        return by_name[name]

    @app.get("/")
    def page() -> Response:
        is_overview = len(machines) > 1 and "machine" not in request.args
        return app.send_static_file("overview.html" if is_overview else "machine.html")

    @app.get("/static/<name>.js")
    def script(name: str) -> Response:
        response = app.send_static_file(f"{name}.js")
        response.mimetype = "text/javascript"  # a Windows registry may say text/plain, which modules refuse
        return response

    @app.get("/state")
    def state() -> dict[str, Any]:
        machine = chosen()
        about_monitor = {"machines": len(machines), "read_only": access.read_only}
        return page_state(machine.name, machine.screen.view, unit) | about_monitor

    @app.get("/machines")
    def overview() -> list[dict[str, Any]]:
        return [overview_state(machine.name, machine.screen.view, unit) for machine in machines]

    @app.get("/recipes")
    def recipes() -> list[dict[str, Any]]:
        return [recipe_state(recipe) for recipe in chosen().controls.recipes()]

    @app.post("/check")
    def check() -> dict[str, Any]:
        """The page names the pass and the unit that the operator saw, in case either has changed since."""
        text, typed_unit = _field("value", str, type(None)), unit_named(_field("unit", str))
        measured_um = None if text is None else parse_roughness(text, typed_unit)[0]
        entry = chosen().controls.check(_field("pass", int), measured_um, _field("boot", str))
        return {"message": describe_check(entry, typed_unit), "agrees": entry.agrees}

    @app.post("/job/<any(recipe, part, lot):name>")
    def job(name: str) -> dict[str, Any]:
        value = _field("value", str).strip()
        chosen().controls.choose({name: value})
        return {"message": f"The {name} is now {value}." if value else f"There is now no {name}."}

    @app.post("/dressed")
    def dressed() -> dict[str, Any]:
        chosen().controls.dressed()
        return {"message": "Counting parts from this dressing."}

    @app.post("/new-tool")
    def new_tool() -> dict[str, Any]:
        chosen().controls.new_tool()
        return {"message": "Counting parts from the new wheel or tool. Earlier checks no longer hold."}

    return app


def _listen(address: str) -> tuple[str, socket.socket]:
    """The host in HOST:PORT, and a socket there that no other program can share."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname or LOOPBACK, parts.port
        if port is None:
            raise ValueError("write it as HOST:PORT")
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
            if sys.platform == "win32":  # there, SO_REUSEADDR would let a second server take the port
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
            else:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((host, port))
            listener.listen()
            return host, socket.socket(fileno=listener.detach())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot serve the page on {address}: {error}; see `web_listen=`") from None


class OperatorPage:
    """Serves the machines at `url` until it is closed."""

    def __init__(
        self,
        address: str,
        machines: Sequence[Machine],
        unit: Unit | None = None,
        names: Sequence[str] = (),
        secret: str | None = None,
    ) -> None:
        host, listener = _listen(address)
        try:
            self.access = Access(host, names, secret)
        except InputError:
            listener.close()
            raise
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        logging.getLogger("waitress.queue").disabled = True  # a moment's wait is no news for the operator
        self._channels: dict[int, Any] = {}
        self._server: Any = waitress.create_server(
            create_app(machines, self.access, unit),
            self._channels,
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=MAX_REQUEST_BYTES,
            log_socket_errors=False,
        )
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._server.task_dispatcher.shutdown()
        # Only the server's own thread may close its sockets. Its loop ends when none is left.
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
        self._thread.join()
