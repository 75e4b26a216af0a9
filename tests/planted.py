"""Made-up texts whose clusters are known."""

import numpy as np

TOPICS = {
    "billing": "invoice refund charge payment receipt overdue discount subscription price tax",
    "login": "password login account reset locked username code verify session token",
    "delivery": "parcel courier tracking address delayed warehouse package doorstep driver depot",
    "kitchen": "oven recipe butter flour garlic simmer pepper skillet dough roast",
    "garden": "tulip compost seedling hedge lawn shovel weeds blossom soil greenhouse",
}
FILLER = ["today", "really", "urgent", "question", "help", "week"]


def planted(per_topic=60, topics=("billing", "login", "delivery"), seed=0):
    """Texts of five words of a topic and one of no topic, and their labels."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(topics, per_topic)).tolist()
    texts = [" ".join([*rng.choice(TOPICS[label].split(), 5, replace=False), rng.choice(FILLER)]) for label in labels]
    return texts, labels
