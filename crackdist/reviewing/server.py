"""The review's web server. No address names a file, but for the report's own and the CSV export."""

import contextlib
import re
import secrets
import socket
import threading
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

import uvicorn
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from crackdist.errors import CrackdistError, InputError
from crackdist.exports.formats import export
from crackdist.report.page import write_page
from crackdist.reviewing import requests
from crackdist.reviewing.actions import Actions
from crackdist.reviewing.guard import HOST, HOST_NAMES, Guard
from crackdist.reviewing.session import Answer, Session

_CATCH_UP_EVERY_S = 3
_COARSEST_LEVEL = 20
_REPORT_DATA_FILE = re.compile(r"[a-z_]+/[0-9a-f]+\.js")
_NAMED_BY_CONTENT = {"Cache-Control": "private, max-age=3600"}
_ACTIONS: dict[str, tuple[type[BaseModel], Callable[..., Any]]] = {
    "decide": (requests.Decide, Actions.decide),
    "note": (requests.Note, Actions.note),
    "gauge": (requests.Gauge, Actions.gauge),
    "finish-photo": (requests.OfContent, Actions.finish_photo),
    "draw": (requests.Draw, Actions.draw),
    "erase": (requests.Erase, Actions.erase),
    "join": (requests.Join, Actions.join),
    "scale": (requests.Ruler, Actions.scale),
    "rectangle": (requests.Rectangle, Actions.rectangle),
}


def serve(session: Session, port: int, on_ready: Callable[[str], object]) -> None:
    """Until Ctrl-C or SIGTERM."""
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} ({error}). Choose another, or leave out --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small answer waits 40 ms
    token, port = secrets.token_urlsafe(32), listener.getsockname()[1]

    @contextlib.asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        ended = threading.Event()

        def keep_up() -> None:
            while not ended.wait(_CATCH_UP_EVERY_S):
                session.catch_up()

        threading.Thread(target=keep_up, daemon=True).start()
        on_ready(f"http://{HOST}:{port}/?token={token}")
        yield
        ended.set()
        with contextlib.suppress(CrackdistError):  # the caller tries again, and tells why
            await run_in_threadpool(session.publish)

    app = Starlette(
        routes=_routes(session),
        middleware=[Middleware(TrustedHostMiddleware, HOST_NAMES), Middleware(Guard, token, port)],
        exception_handlers=dict.fromkeys([CrackdistError, ValidationError, FileNotFoundError], _refusal),
        lifespan=lifespan,
    )
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=5)
    with listener, contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _routes(session: Session) -> list[Route]:
    def tile(request: Request) -> Response:
        if request.path_params["level"] > _COARSEST_LEVEL:
            raise FileNotFoundError
        return Response(session.tile(**request.path_params), 200, _NAMED_BY_CONTENT, "image/jpeg")

    def report(request: Request) -> Response:
        with session.publishing:
            session.publish()
            return HTMLResponse(write_page(session.result).file.read_bytes())

    def report_data(request: Request) -> Response:
        if not _REPORT_DATA_FILE.fullmatch(name := request.path_params["name"]):
            raise FileNotFoundError
        return Response((session.result / "report" / name).read_bytes(), media_type="text/javascript")

    def cracks_csv(request: Request) -> Response:
        with session.publishing:
            session.publish()
            [file] = (file for file in export(session.result, "csv").files if file.name == "cracks.csv")
        return Response(file.read_bytes(), 200, {"Content-Disposition": "attachment"}, "text/csv")

    return [
        Route("/", lambda request: HTMLResponse(session.page())),
        Route("/tiles/{file_hash}/{level:int}/{column:int}/{row:int}.jpg", tile),
        Route("/report/index.html", report),
        Route("/report/{name:path}", report_data),
        Route("/export/cracks.csv", cracks_csv),
        _call("queue", requests.Filters, session.queue),
        _call("photos", requests.PhotoSearch, session.photos),
        _call("view", requests.OfPhoto, session.view),
        _call("snap", requests.Snap, session.snap),
        _call("undo", requests.Undo, session.undo),
        *(_call(name, model, partial(session.act, action)) for name, (model, action) in _ACTIONS.items()),
    ]


def _call(name: str, model: type[BaseModel], answer: Callable[[Any], Answer]) -> Route:
    async def endpoint(request: Request) -> Response:
        return JSONResponse(await run_in_threadpool(answer, model.model_validate_json(await request.body())))

    return Route(f"/api/{name}", endpoint, methods=["POST"])


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return PlainTextResponse(f"Unusable {'.'.join(map(str, problem['loc']))}: {problem['msg']}.", 400)
    if isinstance(error, FileNotFoundError):
        return PlainTextResponse("There is no such thing in this survey.", 404)
    return PlainTextResponse(str(error), 400 if isinstance(error, InputError) else 503)
