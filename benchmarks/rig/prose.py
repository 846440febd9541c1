"""Made-up text, with a few common words and many rare ones, as Zipf's law has it."""

import itertools
import random


class Prose:
    space, stop, sentence_words, paragraph_sentences = " ", ". ", 16, 9

    def __init__(self, seed=1):
        self.random = random.Random(0)
        self._words = [self._word() for _ in range(100_000)]
        self._weights = _zipf(len(self._words))
        self.random = random.Random(seed)

    def _word(self):
        return "".join(self.random.choices("bcdfghklmnprtvz", k=self.random.randint(4, 8)))

    def words(self, count):
        return self.space.join(self.random.choices(self._words, cum_weights=self._weights, k=count))

    def sentence(self):
        return self.words(self.sentence_words) + self.stop

    def paragraph(self):
        return "".join(self.sentence() for _ in range(self.paragraph_sentences))

    def question(self, passage):
        """A few words from each of three of its sentences, and three that need not be in it."""
        sentences = self.random.sample(passage.split(self.stop)[:-1], 3)
        return self.space.join([*map(self._part_of, sentences), self.words(3)])

    def _part_of(self, sentence):
        return " ".join(sentence.split()[3:6])


class ChineseProse(Prose):
    """Words of one to three out of 5,000 characters, with no spaces."""

    space, stop, sentence_words, paragraph_sentences = "", "。", 16, 14

    def __init__(self, seed=1):
        self._characters, self._character_weights = [chr(0x4E00 + number) for number in range(5000)], _zipf(5000, 10)
        super().__init__(seed)

    def _word(self):
        length = self.random.choice((1, 2, 2, 2, 3))
        return "".join(self.random.choices(self._characters, cum_weights=self._character_weights, k=length))

    def _part_of(self, sentence):
        return sentence[5:11]


def _zipf(count, first_rank=1):
    return list(itertools.accumulate(1 / rank for rank in range(first_rank, first_rank + count)))


LANGUAGES = {"English": Prose, "Chinese": ChineseProse}
