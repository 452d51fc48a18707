format: 1
description: Tunes its batch size to a latency goal
patterns: [sequential]
params:
  goal_ms: {type: number, default: 10, min: 0.001, help: The mean latency to aim for}
