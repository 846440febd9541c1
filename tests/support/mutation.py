"""Documents with one thing changed, as a slip of the hand or a half-typed draft leaves them."""

import copy

ODD = [
    None,
    "",
    " ",
    "END",
    "a/b",
    "{x}",
    "otherwise",
    "team",
    "flow",
    "delegate",
    0,
    -1,
    1.5,
    True,
    [],
    {},
    ["x"],
    [{}],
]


def mutants(document, random, count):
    for _ in range(count):
        mutant = copy.deepcopy(document)
        slots = list(_slots(mutant))
        holder, key = random.choice(slots)
        other_holder, other_key = random.choice(slots)
        match random.randrange(4):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(random.choice(ODD))
            case 2:
                holder[key] = copy.deepcopy(other_holder[other_key])
            case _:
                twins = [one[name] for one, name in slots if name == key]
                holder[key] = copy.deepcopy(random.choice(twins))
        yield mutant


def _slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key])
