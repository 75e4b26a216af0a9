"""Serve one review to the browser of the person who started it, and to nobody else."""

import os
import secrets
import socket
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse
from pydantic import BaseModel, Field

from shoal.errors import ShoalError
from shoal.report.budget import embed
from shoal.report.inlining import inline_modules
from shoal.report.page import App, render_briefing
from shoal.review import codebook, corrections
from shoal.review.coding import CodeText, CodingState, OfferRequest
from shoal.review.files import ConflictError, Contents, write_contents
from shoal.review.history import TakeBack, list_corrections
from shoal.review.splits import Split, Trial, try_split
from shoal.review.state import Review
from shoal.review.steps import Change, take_step

HOST = "127.0.0.1"
LARGEST_REQUEST = 10_000_000  # bytes
SCRIPTS = Path(__file__).with_name("scripts")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}

Action = (
    corrections.Rename | corrections.RenameTheme | corrections.Merge | corrections.Move | corrections.SetAside
    | corrections.PointTone | corrections.MoveTexts | corrections.SetTextsAside | corrections.TextTone | Split
    | codebook.MakeCode | codebook.MakeCodes | codebook.EditCode | codebook.MergeCodes | codebook.DeleteCode
    | CodeText | TakeBack
)  # fmt: skip


class ActionRequest(BaseModel):
    """An action that the page asks for."""

    stamp: str  # the digest of the files, as the page last saw them
    action: Annotated[Action, Field(discriminator="kind")]


class Replay(BaseModel):
    """A step that the page has kept: reversed to undo it, or as it was to redo it."""

    changes: list[Change]


class Poll(BaseModel):
    """The page's regular request for the status, and for new data if its own is out of date."""

    view: str  # the `view` of the status that the page is showing
    learn: bool = False  # whether to train the coder again, if its inputs have changed


def listen(port: int | None) -> socket.socket:
    """Open a socket on the loopback address, on any free port if none is given."""
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ShoalError(f"Cannot listen on {HOST}:{port}: {cause}. Choose another --port, or leave it out.") from None


def make_app(review: Review, port: int, token: str) -> FastAPI:
    """Build the web app for one review. Every request must carry the token."""
    app = FastAPI(openapi_url=None)

    def write(seen: Contents, changes: list[Change]) -> None:
        write_contents(review.folder, seen, take_step(review, seen, changes))

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        refusal = _refusal(request, port, token)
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
        is_ours = fault["type"] == "value_error"
        return PlainTextResponse(str(fault["ctx"]["error"]) if is_ours else f"{fault['loc'][-1]}: {fault['msg']}", 400)

    @app.get("/")
    def page() -> Response:
        with review.lock:
            return HTMLResponse(review.page(_additions(review)))

    @app.post("/poll")
    def poll(poll: Poll) -> Response:
        with review.lock:
            if poll.learn:
                review.learn()
            status = review.status()
            return _json(status | ({} if status["view"] == poll.view else {"run": review.explorer(is_quick=True)}))

    @app.post("/briefing")
    def briefing() -> Response:
        with review.lock:
            drawn = render_briefing(review.run()) | {"run": review.explorer(is_quick=False)}
            return _json(drawn | {"view": review.status()["view"]})

    @app.post("/do")
    def do(order: ActionRequest) -> Response:
        with review.lock:
            seen = review.as_seen(order.stamp)
            step = order.action.step(review)
            write(seen, step.changes)
            return _json(review.status() | {"step": step.model_dump()})

    @app.post("/replay")
    def replay(replay: Replay) -> Response:
        with review.lock:
            write(review.contents(), replay.changes)
            return _json({})

    @app.post("/history")
    def history() -> Response:
        with review.lock:
            return _json({"stamp": review.status()["stamp"], "corrections": list_corrections(review)})

    @app.post("/codes")
    def codes() -> Response:
        with review.lock:
            return _json(codebook.list_codes(review))

    @app.post("/try-split")
    def split(trial: Trial) -> Response:
        with review.lock:
            return _json(try_split(review, trial))

    @app.post("/offer")
    def offer(request: OfferRequest) -> Response:
        with review.lock:
            if not (is_learnt := review.has_learnt_codebook()) or review.training.trouble:
                review.learn()
            if review.status()["isLearning"] and not is_learnt:
                return _json(None)
            return _json(CodingState.of(review).offer(request))

    @app.post("/report")
    def report() -> Response:
        with review.lock:
            return _json({"said": review.write_report()})

    return app


def _refusal(request: Request, port: int, token: str) -> str | None:
    """Why a request is refused, or None if it is allowed.

    The token keeps out other users of this machine, and the other checks keep out other pages in the browser.
    """
    headers = request.headers
    allowed_hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
    given = request.query_params.get("token", "").encode(errors="replace")
    if headers.get("host") not in allowed_hosts or not secrets.compare_digest(given, token.encode()):
        return "Open the address that `shoal review` printed, with its token. Each start has a new one."
    if request.method == "GET":
        is_visit = headers.get("sec-fetch-dest", "document") == "document"
        return None if is_visit else "This page cannot be part of another."
    # Another site cannot send JSON without a CORS preflight, which is refused.
    if headers.get("origin", f"http://{allowed_hosts[0]}") not in [f"http://{host}" for host in allowed_hosts]:
        return "Only the review page can do this."
    if headers.get("content-type") != "application/json":
        return "Send JSON."
    return None if int(headers.get("content-length", LARGEST_REQUEST + 1)) <= LARGEST_REQUEST else "That is too long."


def _json(value: Any) -> Response:
    return Response(embed(value).encode(errors="replace"), media_type="application/json")


def _additions(review: Review) -> App:
    """The styles, markup, status and script that turn the report's page into the app."""
    style, html = (
        (files("shoal.review") / "templates" / f"review.{suffix}").read_text("utf-8") for suffix in ("css", "html")
    )
    status = f'<script type="application/json" id="review-status">{embed(review.status())}</script>'
    return App(f"<style>{style}</style>{html}{status}", inline_modules(SCRIPTS / "main.js"))
