"""Write the inputs and output/golden.bin under the working folder."""

from pathlib import Path

import numpy as np

BOXES = 512
THRESHOLD = 0.5

rng = np.random.default_rng(0)
# Whole coordinates and distinct scores leave one right answer, whatever the rounding.
corners = rng.integers(0, 150, (2, BOXES))
boxes = np.concatenate([corners, corners + rng.integers(20, 60, (2, BOXES))]).astype(np.float32)
scores = (rng.permutation(BOXES) / BOXES).astype(np.float32)

areas = np.prod(boxes[2:] - boxes[:2], axis=0)
kept: list[int] = []
for box in np.argsort(-scores):
    sides = np.minimum(boxes[2:, kept], boxes[2:, [box]]) - np.maximum(boxes[:2, kept], boxes[:2, [box]])
    shared = np.prod(np.maximum(sides, 0), axis=0)
    if not np.any(shared > THRESHOLD * (areas[kept] + areas[box] - shared)):
        kept.append(int(box))
golden = np.array(kept + [-1] * (BOXES - len(kept)), np.int32)

for path, values in {"input/boxes": boxes, "input/scores": scores, "output/golden": golden}.items():
    Path(path).parent.mkdir(exist_ok=True)
    values.tofile(f"{path}.bin")
