"""Drops, repeats, moves and garbles steps. Data stays data, so that no pointer is wild."""

import random

from . import ompt


def damage(script, seed, count=None):
    chance = random.Random(seed)
    steps = script.steps
    data = [word for step in steps for word in step[3:] if str(word).startswith("d")]
    for _ in range(count or chance.choice([1, 3, 10, len(steps) // 4])):
        index = chance.randrange(len(steps))
        step = list(steps[index])
        if step[2] not in ompt.CALLBACKS:
            continue
        harm = chance.choice(["drop", "repeat", "move", "rethread", "garble"])
        if harm != "repeat":
            del steps[index]
        if harm in ("repeat", "move"):
            step[0] = chance.choice(steps)[0]
        elif harm == "rethread":
            step[1] = chance.randrange(len(script.threads) + 1)
        elif harm == "garble":
            at = chance.randrange(3, len(step))
            if str(step[at]).startswith("d"):
                step[at] = chance.choice([0, chance.choice(data)])
            elif step[at]:
                step[at] = chance.choice([0, chance.randrange(16), chance.getrandbits(32)])
        if harm != "drop":
            steps.insert(index, step)
    return script
