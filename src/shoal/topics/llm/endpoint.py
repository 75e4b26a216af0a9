"""Ask an OpenAI-compatible endpoint for JSON, and stop asking once it is clearly down."""

import json
import os
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx
from tenacity import RetryCallState, Retrying, retry_if_result

from shoal.topics.llm.settings import KEY_VARIABLE, LanguageModel

TRIES = 3  # of one request, if the endpoint is busy
TRIES_IF_LIMITED = 7  # under a rate limit, which may last a minute
MAX_FAILURES = 2  # After this many unanswered questions in a row, no more are sent.
MAX_RETRY_WAIT = 60  # seconds
CONNECT_TIMEOUT = 5  # seconds
MAX_TOKENS = 1024  # of an answer
MAX_BYTES = 2**20  # of a reply's body
MIN_KEY_LENGTH = 8  # A shorter key is a placeholder, such as "none", which an answer may well contain.


class NoAnswerError(Exception):
    """The endpoint gave no usable answer.

    The message is stored, so it never quotes the endpoint or httpx: either may repeat the key.
    """


class Endpoint:
    """A client for one chat completions endpoint."""

    def __init__(self, settings: LanguageModel) -> None:
        self.settings = settings
        self.failures = 0  # in a row
        self.fault = ""  # the cause of the last failure
        self.takes_options = True  # False once a request has succeeded only without its options
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._url = settings.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._limit = {"max_tokens": MAX_TOKENS}
        self._client: httpx.Client | None = None

    def close(self) -> None:
        if self._client:
            self._client.close()

    def ask(self, instruction: str, question: str, schema: Mapping[str, Any]) -> dict[str, Any]:
        """Ask one question, and return the JSON object in the answer. That object may not follow the schema."""
        if self.failures >= MAX_FAILURES:
            raise NoAnswerError(self.fault)
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": question}]
        plain = {"model": self.settings.model, "messages": messages}
        form = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
        options = {"temperature": 0, "response_format": form, **self._limit}
        status, body = self._post(plain | options if self.takes_options else plain)
        if status in (400, 422) and self.takes_options:  # Each option is refused by some endpoint.
            status, body = self._post(plain)
            self.takes_options = status != 200
        if status in (400, 413, 422):  # This may be about one question, as with a content filter.
            raise NoAnswerError(f"the endpoint refused the request with HTTP {status}")
        if status != 200:
            raise self._failure(_explain(status), is_final=not _is_busy(status))
        try:
            choice = json.loads(body)["choices"][0]
            content = choice["message"].get("content") or ""
            if isinstance(content, list):  # Some reasoning models give blocks of thought and of text.
                content = "".join(block["text"] for block in content if block["type"] == "text")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._failure("the reply was no chat completion (check describe.llm.url)") from None
        self.failures = 0
        try:
            answer = _find_object(_after_thoughts(content))
        except NoAnswerError:
            if choice.get("finish_reason") == "content_filter":
                raise NoAnswerError("the endpoint's filter held the answer back") from None
            if not self._limit or choice.get("finish_reason") != "length":
                raise
            self._limit = {}  # The model's reasoning used up MAX_TOKENS, so ask again with no limit.
            return self.ask(instruction, question, schema)
        if len(self._key) >= MIN_KEY_LENGTH and any(self._key in str(value) for value in answer.values()):
            raise NoAnswerError("the answer repeated the key")
        return answer

    def _post(self, request: Mapping[str, Any]) -> tuple[int, bytes]:
        """Send a request, retrying while the endpoint is busy, and return the reply's status and body."""

        def stop(state: RetryCallState) -> bool:
            if state.upcoming_sleep > MAX_RETRY_WAIT:
                raise self._failure(_explain(_reply(state)[0].status_code), is_final=True)
            return state.attempt_number >= (TRIES_IF_LIMITED if _reply(state)[0].status_code == 429 else TRIES)

        is_busy = retry_if_result(lambda reply: _is_busy(reply[0].status_code))
        response, body = Retrying(retry=is_busy, wait=_wait, stop=stop, retry_error_callback=_reply)(
            self._post_once, request
        )
        return response.status_code, body

    def _post_once(self, request: Mapping[str, Any]) -> tuple[httpx.Response, bytes]:
        deadline, body = time.monotonic() + self.settings.timeout, b""
        timeout_fault = f"no answer came in {self.settings.timeout:g} s (raise describe.llm.timeout)"
        try:
            self._client = self._client or self._open()
            with self._client.stream("POST", self._url, json=request) as response:
                for chunk in response.iter_bytes():  # httpx times each read, and a reply may trickle in for ever.
                    if time.monotonic() > deadline:
                        raise self._failure(timeout_fault)
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise self._failure("the reply was far too long")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL, UnicodeError, OverflowError):
            raise self._failure("the endpoint could not be reached", is_final=True) from None
        except httpx.TimeoutException:
            raise self._failure(timeout_fault) from None
        except httpx.HTTPError:
            raise self._failure("the connection broke") from None
        return response, body

    def _open(self) -> httpx.Client:
        if not (self._key.isascii() and self._key.isprintable()):
            raise self._failure(f"{KEY_VARIABLE} has a character that no key has", is_final=True)
        try:
            return httpx.Client(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=httpx.Timeout(self.settings.timeout, connect=CONNECT_TIMEOUT),
                follow_redirects=False,
                # Requests to this machine bypass any proxy.
                trust_env=urlsplit(self._url).hostname not in ("localhost", "127.0.0.1", "::1"),
            )
        except (ImportError, ValueError, OSError):
            fault = "a proxy variable or SSL_CERT_FILE cannot be used (SOCKS needs the package socksio)"
            raise self._failure(fault, is_final=True) from None

    def _failure(self, fault: str, is_final: bool = False) -> NoAnswerError:
        """Record a failure, and return the error to raise. A final failure stops all further questions."""
        self.failures = MAX_FAILURES if is_final else self.failures + 1
        self.fault = fault
        return NoAnswerError(fault)


def _reply(state: RetryCallState) -> Any:
    assert state.outcome
    return state.outcome.result()


def _wait(state: RetryCallState) -> float:
    """The seconds to wait before a retry: as many as the endpoint asks for, or else twice as many each time."""
    asked = _reply(state)[0].headers.get("Retry-After", "")
    return float(asked if asked.isdecimal() else min(2 ** (state.attempt_number - 1), MAX_RETRY_WAIT))


def _is_busy(status: int) -> bool:
    return status in (408, 429) or status >= 500


def _explain(status: int) -> str:
    if 300 <= status < 400:
        return "the endpoint redirects, which is not followed (check describe.llm.url)"
    key = f" (check {KEY_VARIABLE})"
    hints = {401: key, 403: key, 404: " (check describe.llm.url and describe.llm.model)", 429: " (a rate limit)"}
    return f"the endpoint answered HTTP {status}{hints.get(status, '')}"


def _after_thoughts(content: object) -> str:
    """An answer without the <think> block that a reasoning model puts before it."""
    return str(content).rpartition("</think>")[2]


def _find_object(content: str) -> dict[str, Any]:
    """The first JSON object in an answer. Models put greetings and code fences around it."""
    try:
        return dict(json.JSONDecoder().raw_decode(content, content.index("{"))[0])
    except (ValueError, RecursionError):
        raise NoAnswerError("the answer was not JSON") from None
