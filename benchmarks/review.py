"""How long `shoal review` takes to answer in Chromium, on 100,000 titles, beside `shoal report` on the same result.

    python benchmarks/review.py titles.parquet WORK

WORK keeps the fit for the next time. Each step is timed in the page, from
the event to the frame after the last thing that it redraws. A correction's time includes its write to the disk. The
briefing, further up the page, is redrawn afterwards, and is timed apart.
"""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from process import run_shoal
from titles import OPTIONS, export_titles

TIMED = """async ([selector, event, value]) => {
  const target = document.querySelector(selector), started = performance.now();
  if (value !== null) target.value = value;
  event === "click" ? target.click() : target.dispatchEvent(new Event(event));
  do await new Promise((done) => setTimeout(done, 2)); while (document.body.matches(".busy"));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - started) / 1000;
}"""


def timed(page: Page, selector: str, event: str = "click", value: str | None = None) -> float:
    """A step that changes nothing in the page has failed."""
    page.wait_for_timeout(2000)  # as a person would, to look at the last step
    before = page.inner_text("body")
    seconds = float(page.evaluate(TIMED, [selector, event, value]))
    assert page.inner_text("body") != before, selector
    assert not page.locator("#said.fault").count(), page.inner_text("#said")
    assert not page.inner_text("#ask .fault"), page.inner_text("#ask .fault")
    return seconds


def select(page: Page, turn: int) -> dict[str, float]:
    times = {
        "a search for a word": timed(page, "#search", "input", ["the", "how", "in"][turn]),
        "a search for a phrase": timed(page, "#search", "input", ['"how to"', '"is it"', '"what is"'][turn]),
        "a --by value": timed(
            page, "#by select", "change", page.get_attribute(f"#by option >> nth={turn + 1}", "value")
        ),
        "clearing": timed(page, "#clear"),
        "a theme": timed(page, "#theme", "change", str(turn)),
        "a period": timed(page, "#from", "change", "2025-06-01"),
        "a cluster": timed(page, ".cluster"),
    }
    page.click("#clear")
    return times


def correct(page: Page, turn: int) -> dict[str, float]:
    def answer(tool: str, name: str | None = None) -> float:
        page.click(tool)
        if name:
            page.fill("#ask [name=name]", name)
        if page.locator("#ask select").count():
            page.select_option("#ask select", index=1)
        return timed(page, "#ask .main")

    page.click(f".cluster >> nth={turn}")
    times = {"rename": answer("#tools :text-is('Rename')", f"Turn {turn}")}
    started = time.perf_counter()
    page.wait_for_selector(f".briefing a:text-is('Turn {turn}')", state="attached")
    times |= {"the briefing after that": time.perf_counter() - started, "merge": answer("#tools :text-is('Merge')")}
    times |= {"move": answer("#tools :text-is('Move')"), "move a text": answer("#texts button >> nth=0")}
    times["propose a split"] = timed(page, "[data-key=group-2]")
    times |= {"split": timed(page, "#ask .main"), "set aside": timed(page, "[data-key=group-4]")}
    times["undo"] = timed(page, "#undo")
    page.click("#clear")
    page.fill("#search", ["why", "python", "error"][turn])
    print(page.inner_text("#tools b"), flush=True)
    times["a new cluster of a search"] = answer("#tools :text-is('New cluster')", f"Search {turn}")
    times["undo that"] = timed(page, "#undo")
    page.click("#clear")
    return times


def main(titles: Path, work: Path) -> None:
    work.mkdir(exist_ok=True)
    export, ours = work / "titles.csv", work / "ours"
    if not ours.exists():
        export_titles(titles, 100_000).to_csv(export, index=False)
        run_shoal("cluster", export, *OPTIONS, "--out", ours)
    (ours / "edits.yaml").unlink(missing_ok=True)
    report = run_shoal("report", ours).seconds
    command = [sys.executable, "-c", "from shoal.cli import main; main()", "review", str(ours)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
            turns = [select(page, turn) | correct(page, turn) for turn in range(3)]
        finally:
            server.kill()
    print(f"`shoal report`: {report:.1f} s")
    for step in turns[0]:
        times = [turn[step] for turn in turns]
        print(
            f"{step}: {median(times):.2f} s, {median(times) / report:.3f} of that; at worst {max(times) / report:.3f}"
        )


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
