"""Random JSON records, some of them damaged, beside Python's parser."""

import json
import random
import unittest
from pathlib import Path

from tests.support.statements import StatementTest

SCALARS = ["1", "-2.5e3", "true", "false", "null", '""', '"a"', '"{[|]}:"', '"\\"\\\\"', f'"{"long " * 20}"']


def nested(rng, depth, gap):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(SCALARS[: rng.choice([8, 8, 10])])
    values = [nested(rng, depth - 1, gap) for _ in range(rng.randrange(4))]
    if rng.random() < 0.25:
        return f"[{gap}{f',{gap}'.join(values)}]"
    return "{" + f",{gap}".join(f'"{rng.choice("aab")}"{gap}:{gap}{value}' for value in values) + gap + "}"


def damaged(rng, text):
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(["", "", "}", "]", "[", "{", ":", '"', "x"]) + text[at + 1 :]


def follow(value, keys):
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class JsonPropertyTest(StatementTest):
    def test_records_are_read_or_rejected_as_python_would(self):
        for seed in range(8):
            rng = random.Random(seed)
            # Few shapes come often, so that the reader learns them and then meets their damaged copies.
            shapes = [f'{{"a":{nested(rng, 3, " " * (seed % 2))}}}' for _ in range(4 << seed)]
            texts = [damaged(rng, text) if rng.random() < 0.1 else text for text in rng.choices(shapes, k=3000)]
            # Tenon allows a comma before a closing bracket.
            lines = [f'{{"doc":{text}}}' for text in texts if not any(c in text.replace(" ", "") for c in (",}", ",]"))]
            Path("t.jsonl").write_text("\n".join(lines))
            wanted = []
            for line in lines:
                try:
                    doc = json.loads(line)["doc"]
                    wanted.append({"doc": doc, "ab": follow(doc, "ab"), "aab": follow(doc, "aab")})
                except ValueError:
                    pass
            paths = "doc, doc -> 'a' -> 'b' AS ab, doc -> 'a' -> 'a' -> 'b' AS aab"
            with self.subTest(seed=seed):
                self.assertLess(len(wanted), len(lines))
                found = self.records(f"SELECT {paths} FROM read_file('t.jsonl', on_error => 'reject')")
                self.assertEqual(len(found), len(wanted))
                self.assertEqual([pair for pair in zip(found, wanted, strict=True) if pair[0] != pair[1]][:1], [])


if __name__ == "__main__":
    unittest.main()
