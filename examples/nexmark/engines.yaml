# Three engines on NEXMark, over the same socket. Run it in this folder, whose spbench-own/ has them.
# Each query runs unpaced, and then at three shares of that engine's own unpaced rate.
name: engines
batch-size: 500
frequency: [~, 50%, 75%, 95%]
duration: 2
warmup: 0.5

runs:
  - bench: served
    param: {query: [0, 1, 2, 3, 5, 7, 8, 9, 11]}
  - bench: timely
    param: {query: [0, 1, 2, 3, 5, 7, 8]}
  # The JVM needs some seconds to compile the job's code.
  - bench: flink
    param: {query: [0, 1, 2, 3, 5, 7, 8, 9, 11]}
    duration: 7
    warmup: 5
