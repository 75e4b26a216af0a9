"""The graph of stages, the runner that takes them in order, and the stamps that say when their code has changed."""
