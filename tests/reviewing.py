"""A made-up export with dates, regions and awkward texts, and `shoal review` running on it."""

import csv
import io
import time
from contextlib import contextmanager
from threading import Thread

import httpx
import pandas as pd
import uvicorn

from planted import planted
from shoal.review.server import listen, make_app
from shoal.review.state import Review, scratch_folder

HOSTILE = '=1+1 </script><b class="markup">parcel</b> courier "tracking" depot, mail jo@example.com # no comment'
OPTIONS = ["--text", "Subject", "--id", "Id", "--time", "Sent", "--by", "Region", "-k", 3, "--language", "none"]
OPTIONS += ["--set", "encoder=none", "--set", "word2vec.dimensions=24", "--set", "word2vec.epochs=20"]
OPTIONS += ["--set", "describe.map_texts=40", "--set", "preprocess.clean=false", "--no-mask"]
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 700}


def tickets(per_topic=60, seed=0, start=0):
    texts, topics = planted(per_topic, seed=seed)
    texts, topics = [*texts, HOSTILE, "n/a"], [*topics, "delivery", None]
    table = pd.DataFrame({"Id": range(start, start + len(texts)), "Subject": texts, "Topic": topics})
    months = table["Id"] % 4 + 1
    return table.assign(
        Sent=[f"2025-0{month}-01" for month in months], Region=(table["Id"] % 3).map(dict(enumerate("NSS")))
    )


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return list(csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig"), newline="")))


def is_in_view(page, selector):
    return 0 <= page.locator(selector).first.bounding_box()["y"] < page.viewport_size["height"] - 40


@contextmanager
def reviewing(folder):
    """Yields the address."""
    with listen(None) as listener, scratch_folder(folder) as scratch:
        port = listener.getsockname()[1]
        server = uvicorn.Server(
            uvicorn.Config(make_app(Review(folder, None, scratch), port, "secret"), log_config=None)
        )
        (thread := Thread(target=server.run, args=[[listener]])).start()
        try:
            yield f"http://127.0.0.1:{port}/?token=secret"
        finally:
            server.should_exit = True
            thread.join()


class Tab:
    """What the page sends, without a browser."""

    def __init__(self, address):
        base, _, token = address.partition("?token=")
        self.client = httpx.Client(base_url=base, params={"token": token}, trust_env=False, timeout=60)
        self.steps = []
        self.look()

    def ask(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()

    def look(self):
        self.stamp = (status := self.ask("/poll", view=""))["stamp"]
        return status

    def do(self, kind, **details):
        response = self.client.post("/do", json={"stamp": self.stamp, "action": {"kind": kind, **details}})
        if response.is_success:
            self.stamp = response.json()["stamp"]
            self.steps.append(response.json()["step"]["changes"])
        return response

    def undo(self):
        changes = [one | {"before": one["after"], "after": one["before"]} for one in self.steps[-1]]
        if (response := self.client.post("/replay", json={"changes": changes})).is_success:
            self.steps.pop()
        self.look()
        return response

    def offer(self, mode, **details):
        """Waits for the model to learn the codebook."""
        while not (offer := self.ask("/offer", mode=mode, **details)):
            time.sleep(0.1)
        return offer

    def code(self, offer, codes, is_drawn=False):
        offered = [offer["codes"][place]["name"] for place in offer["offered"]]
        return self.do("code_text", row=offer["row"], codes=codes, offered=offered, is_drawn=is_drawn)
