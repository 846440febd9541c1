import asyncio

import numpy as np
import pytest

from swarmstudio.encoders.encoder import unit_rows
from swarmstudio.engine.ports import CannotMatch
from swarmstudio.routing import matcher
from swarmstudio.routing.classifier import Classifier

ROUTES = {
    "cards": ["I lost my credit card", "我的信用卡丢了"],
    "food": ["How do I cook rice"],
    "front": ["Good morning"],
}


class Subjects:
    """Vectors scattered round a centre for each subject. `shared` is a part that all texts have in common."""

    def __init__(self, shared):
        self.random = np.random.default_rng(1)
        self.centres, self.shared = self.random.normal(size=(12, 200)), shared * self.random.normal(size=200)

    def draw(self, subject, count):
        centre = self.centres[subject].reshape(-1, 200).mean(axis=0)
        return unit_rows((self.shared + centre + self.random.normal(size=(count, 200))).astype(np.float32))

    def taught(self, subjects, count=20):
        routes = {str(route): [f"{route}.{n}" for n in range(count)] for route in range(len(subjects))}
        return Classifier(routes, np.concatenate([self.draw(subject, count) for subject in subjects]))

    def clear(self, classifier, subject):
        matches = map(classifier.match, self.draw(subject, 50))
        return [match.ranking[0] for match in matches if match.likeness == "clear"]


@pytest.mark.parametrize("shared", [0, 3])
def test_what_is_clear_follows_from_the_examples_whatever_the_encoders_scale(shared):
    subjects = Subjects(shared)
    classifier = subjects.taught([0, 1, 2, 3])
    clear = subjects.clear(classifier, 2)
    assert (len(clear) > 30, set(clear)) == (True, {"2"})
    strays = [classifier.match(stray).likeness for stray in subjects.draw(9, 50)]
    assert ("clear" in strays, strays.count("unlike") > 40) == (False, True)
    assert subjects.clear(classifier, [0, 1]) == []


def test_routes_that_the_examples_cannot_tell_apart_are_left_to_the_model():
    subjects = Subjects(0)
    assert subjects.clear(subjects.taught([0, 0, 0]), 0) == []


def test_one_route_with_examples_does_not_take_every_message():
    subjects = Subjects(0)
    assert subjects.clear(subjects.taught([0]), 1) == []


@pytest.mark.parametrize(("message", "nearest"), [("i lost my credit card today", 0), ("信用卡丢了", 1)])
async def test_a_single_example_holds_for_a_message_that_says_the_same(embedding_server, message, nearest):
    match = await matcher.match(embedding_server.encoder(), ROUTES, message)
    assert (match.likeness, match.ranking[0], match.nearest) == ("clear", "cards", ROUTES["cards"][nearest])


async def test_an_example_of_two_routes_is_clear_for_neither(embedding_server):
    match = await matcher.match(embedding_server.encoder(), ROUTES | {"food": ["Good morning"]}, "Good morning")
    assert match.likeness == "unsure"


async def test_each_example_is_encoded_once_however_many_runs_start_together(embedding_server):
    encoder = embedding_server.encoder()
    await asyncio.gather(*(matcher.match(encoder, ROUTES, f"Message {number}") for number in range(4)))
    await matcher.match(encoder, ROUTES | {"new": ["Another"]}, "Message")
    assert len(embedding_server.texts) == 4 + 4 + 2


async def test_a_failing_encoder_says_why(embedding_server):
    embedding_server.answer = (500, {"error": "out of memory"})
    with pytest.raises(CannotMatch, match="out of memory"):
        await matcher.match(embedding_server.encoder(), ROUTES, "Hello")


def test_a_tested_message_is_left_out_of_every_route_however_it_is_written():
    routes = {"a": ["good  morning!", "Good night"], "b": ["Good morning"]}
    assert matcher.without(routes, "Good morning.") == {"a": ["Good night"], "b": []}
