"""Fresh documents, in the format of the conformance corpus."""

import itertools

from tests.differential.fields import FIELDS, NESTED_PATHS, UNMAPPED

SHAPES = {"flat1": (1, False), "flat3": (3, False), "nested1": (1, True), "nested2": (2, True)}  # shards, nested


def random_dataset(dice, shards, nested, most=300):
    documents = [_document(dice, "", nested) for _ in range(dice.randint(most // 2, most))]
    if dice.chance(0.5):  # sorted columns have shortcuts
        documents.sort(key=lambda document: document["time"])
    for serial, document in enumerate(documents):
        document["serial"] = serial
    edges = [0, *sorted(dice.sample(range(1, len(documents)), shards - 1)), len(documents)]
    return {
        "mappings": {"properties": _properties("", nested) | {"serial": {"type": "long"}}},
        "shards": [documents[start:stop] for start, stop in itertools.pairwise(edges)],
    }


def _last_part(name):
    return name.rpartition(".")[2]


def _properties(path, nested):
    properties = {_last_part(each.name): {"type": each.type} | each.mapping for each in FIELDS if each.path == path}
    properties = {name: mapping for name, mapping in properties.items() if name not in UNMAPPED}
    if nested and (child := NESTED_PATHS.get(path)):
        properties[_last_part(child)] = {"type": "nested", "properties": _properties(child, nested)}
    return properties


def _document(dice, path, nested):
    document = {}
    for field in FIELDS:
        if field.path != path:
            continue
        if not dice.chance(field.absent):
            values = [field.draw(dice) for _ in range(dice.randint(1, 3))]
            document[_last_part(field.name)] = values if field.multi else values[0]
        elif dice.chance(0.3):
            document[_last_part(field.name)] = dice.pick(None, [])
    if nested and (child := NESTED_PATHS.get(path)):
        document[_last_part(child)] = dice.several(lambda: _document(dice, child, nested), 0, 3)
    return document
