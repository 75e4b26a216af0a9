"""Run stages in the order of their dependencies, asking a record which of them are stale."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextvars import copy_context
from graphlib import TopologicalSorter
from importlib import import_module
from queue import SimpleQueue
from threading import Thread

from shoal.pipeline.definition import Stage
from shoal.settings.models import Settings
from shoal.store.layout import Layout

Graph = Mapping[Stage, Collection[Stage]]  # what each stage waits for


class Record:
    """The record of which stages are up to date. This base class remembers nothing, so every stage runs."""

    def begin(self, stage: Stage) -> bool:
        """Return whether the stage has to run, and if so clear its old outputs away."""
        return True

    def end(self, stage: Stage) -> None:
        """Record that the stage succeeded."""


def run_stages(graph: Graph, perform: Callable[[Stage], None], record: Record, jobs: int = 1) -> None:
    """Run the stale stages of a graph, up to `jobs` at once.

    The first failure is raised at once, and the caller must end the stages that are still running.
    """
    order, ended = TopologicalSorter(graph), SimpleQueue[tuple[Stage, Exception | None]]()
    order.prepare()
    positions = {stage: position for position, stage in enumerate(graph)}
    ready: list[Stage] = []
    running = 0

    def attempt(stage: Stage) -> None:
        try:
            perform(stage)
            ended.put((stage, None))
        except Exception as error:
            ended.put((stage, error))

    while order.is_active():
        ready = sorted([*ready, *order.get_ready()], key=positions.__getitem__)
        if ready and running < jobs:
            stage = ready.pop(0)
            if not record.begin(stage):
                order.done(stage)
                continue
            running += 1
            if jobs == 1:  # In this thread, Ctrl-C reaches the stage.
                attempt(stage)
            else:
                Thread(target=copy_context().run, args=(attempt, stage), daemon=True).start()
        else:
            stage, error = ended.get()
            running -= 1
            if error:
                raise error
            record.end(stage)
            order.done(stage)


def in_turn(stages: Sequence[Stage]) -> Graph:
    """The graph in which each stage waits for the one before it."""
    return {stage: stages[:index][-1:] for index, stage in enumerate(stages)}


def upstream(graph: Graph, of: str, itself: bool) -> Graph:
    """The part of a graph that the stages of one kind wait for, directly or not. With `itself`, those stages too."""
    needed = {stage for stage in graph if stage.kind == of}
    while more := {earlier for stage in needed for earlier in graph[stage]} - needed:
        needed |= more
    return {stage: waits for stage, waits in graph.items() if stage in needed and (itself or stage.kind != of)}


def call_scripts(scripts: str, entry: str | None, settings: Settings, paths: Layout) -> None:
    """Run the scripts of one stage in this process. Their names are separated by commas."""
    for script in scripts.split(","):
        import_module(f"shoal.stages.{script}").main(settings, paths, *filter(None, [entry]))
