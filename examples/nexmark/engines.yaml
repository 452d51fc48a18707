# Three engines on NEXMark, over the same socket. Run it in this folder, whose spbench-own/ has them.
name: engines
batch-size: 500
duration: 3
warmup: 1

runs:
  - bench: served
    param: {query: [0, 1, 2, 3, 5, 7, 8, 9, 11]}
  - bench: timely
    param: {query: [0, 1, 2, 3, 5, 7, 8]}
  # The JVM needs some seconds to compile the job's code.
  - bench: flink
    param: {query: [0, 1, 2, 3, 5, 7, 8, 9, 11]}
    duration: 6
    warmup: 4
