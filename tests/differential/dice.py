"""The few random choices that every generator makes."""

import random


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def pick(self, *choices):
        return self.choice(choices)

    def several(self, draw, least, most):
        return [draw() for _ in range(self.randint(least, most))]

    def options(self, probability=0.25, /, **candidates):
        """Some of the candidates that are not None."""
        return {name: value for name, value in candidates.items() if value is not None and self.chance(probability)}
