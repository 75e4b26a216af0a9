"""Serve one desk to the user's own browser, and to no other page in it."""

import os
import socket
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Annotated, Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse
from pydantic import BaseModel, Field

from shoal.errors import ShoalError
from shoal.report.budget import embed
from shoal.report.page import App, render_briefing
from shoal.review.coding import CodeText, MakeCode, Sheet, Wish
from shoal.review.corrections import Merge, Move, MoveText, RenameCluster, RenameTheme, SetAside, Split
from shoal.review.desk import Desk
from shoal.review.files import ConflictError
from shoal.review.splits import Trial, try_split

HOST, LARGEST_REQUEST = "127.0.0.1", 1_000_000  # bytes
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Action = RenameCluster | RenameTheme | Merge | Move | SetAside | Split | MoveText | MakeCode | CodeText


class Seen(BaseModel):
    stamp: str  # of the files, as the page last saw them


class Order(Seen):
    action: Annotated[Action, Field(discriminator="kind")]


class Poll(BaseModel):
    view: str  # that the page has
    learn: bool = False


def listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ShoalError(f"Cannot listen on {HOST}:{port}: {cause}. Choose another --port, or leave it out.") from None


def make_app(desk: Desk, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        refusal = _refusal(request, port)
        response = PlainTextResponse(refusal, 403) if refusal else await answer(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(ShoalError)
    @app.exception_handler(OSError)
    def explain(_: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error).encode(errors="replace"), 409 if isinstance(error, ConflictError) else 400)

    @app.exception_handler(RequestValidationError)
    def explain_request(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return PlainTextResponse(f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}", 400)

    @app.get("/")
    def page() -> Response:
        with desk.lock:
            return HTMLResponse(desk.page(_additions(desk)))

    @app.post("/poll")
    def poll(poll: Poll) -> Response:
        with desk.lock:
            if poll.learn:
                desk.learn()
            status = desk.status()
            return _json(status | ({} if status["view"] == poll.view else {"run": desk.explorer(is_quick=True)}))

    @app.post("/briefing")
    def briefing() -> Response:
        with desk.lock:
            return _json(render_briefing(desk.run()) | {"run": desk.explorer(is_quick=False)})

    @app.post("/do")
    def do(order: Order) -> Response:
        with desk.lock:
            seen = desk.as_seen(order.stamp)
            desk.journal.make(change := order.action.change(desk, seen), seen)
            return _json(desk.status() | {"said": change.words})

    @app.post("/undo")
    def undo(seen: Seen) -> Response:
        with desk.lock:
            desk.as_seen(seen.stamp)
            said = f"Undone: {desk.journal.undo().words}"
            return _json(desk.status() | {"said": said})

    @app.post("/try-split")
    def split(trial: Trial) -> Response:
        with desk.lock:
            return _json(try_split(desk, trial))

    @app.post("/offer")
    def offer(wish: Wish) -> Response:
        with desk.lock:
            return _json(Sheet.of(desk).offer(wish))

    @app.post("/report")
    def report() -> Response:
        with desk.lock:
            return _json({"said": desk.write_report()})

    return app


def _refusal(request: Request, port: int) -> str | None:
    """Another site may link to the page, and no more. The host shows a name of theirs that points at this machine."""
    headers, own = request.headers, [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
    if headers.get("host") not in own:
        return f"Open http://{own[0]}/"
    if request.method == "GET":
        is_visit = headers.get("sec-fetch-dest", "document") == "document"
        return None if is_visit else "This page cannot be part of another."
    # No other site can send JSON without asking first, and the asking is refused.
    if headers.get("origin", f"http://{own[0]}") not in [f"http://{host}" for host in own]:
        return "Only the review page can do this."
    if headers.get("content-type") != "application/json":
        return "Send JSON."
    return None if int(headers.get("content-length", LARGEST_REQUEST + 1)) <= LARGEST_REQUEST else "That is too long."


def _json(value: Any) -> Response:
    return Response(embed(value).encode(errors="replace"), media_type="application/json")


def _additions(desk: Desk) -> App:
    def read(name: str) -> str:
        return (files("shoal.review") / "templates" / name).read_text(encoding="utf-8")

    scripts = "".join(map(read, ["saving.js", "corrections.js", "splitting.js", "coding.js"]))
    return App(
        f"<style>{read('review.css')}</style>{read('review.html')}", f"let desk = {embed(desk.status())};\n{scripts}"
    )
