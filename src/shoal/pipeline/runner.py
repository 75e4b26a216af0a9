"""The one runner: it takes stages in the order of their dependencies, and has a record say which are stale."""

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
    """This one remembers nothing, so every stage runs. `DvcRecord` keeps DVC's."""

    def begin(self, stage: Stage) -> bool:
        """Whether the stage has to run. If so, its way has been cleared."""
        return True

    def end(self, stage: Stage) -> None:
        """The stage succeeded."""


def run_stages(graph: Graph, perform: Callable[[Stage], None], record: Record, jobs: int = 1) -> None:
    """The first failure is raised at once. It is for the caller to end what is still at work."""
    order, ended = TopologicalSorter(graph), SimpleQueue[tuple[Stage, Exception | None]]()
    order.prepare()
    places, ready, running = {stage: place for place, stage in enumerate(graph)}, list[Stage](), 0

    def attempt(stage: Stage) -> None:
        try:
            perform(stage)
            ended.put((stage, None))
        except Exception as error:
            ended.put((stage, error))

    while order.is_active():
        ready = sorted([*ready, *order.get_ready()], key=places.__getitem__)
        if ready and running < jobs:
            if not record.begin(stage := ready.pop(0)):
                order.done(stage)
                continue
            running += 1
            if jobs == 1:  # Here, Ctrl-C reaches it.
                attempt(stage)
            else:
                Thread(target=copy_context().run, args=(attempt, stage), daemon=True).start()
        else:
            (stage, error), running = ended.get(), running - 1
            if error:
                raise error
            record.end(stage)
            order.done(stage)


def in_turn(stages: Sequence[Stage]) -> Graph:
    return {stage: stages[:place][-1:] for place, stage in enumerate(stages)}


def upstream(graph: Graph, of: str, itself: bool) -> Graph:
    """What the stages of one kind wait for, at any remove."""
    needed = {stage for stage in graph if stage.kind == of}
    while more := {earlier for stage in needed for earlier in graph[stage]} - needed:
        needed |= more
    return {stage: waits for stage, waits in graph.items() if stage in needed and (itself or stage.kind != of)}


def call_scripts(scripts: str, entry: str | None, settings: Settings, paths: Layout) -> None:
    """Run the scripts of one stage in this process. Their names are separated by commas."""
    for script in scripts.split(","):
        import_module(f"shoal.stages.{script}").main(settings, paths, *filter(None, [entry]))
