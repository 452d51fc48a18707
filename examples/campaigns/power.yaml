# Torquati and others (2019), section 4. docs/findings.md says what comes of it.
name: power
repeat: 5
duration: 10
wait: [block, spin, backoff2, backoff3, auto]
short: {repeat: 3, duration: 0.7}

runs:
  # Latency and cost of each policy, on two threads, from idle to unpaced
  - label: policies
    bench: synthetic_threads_pipeline
    param: {stages: 0}
    queue: 2048
    frequency: [100, 10000, 1000000, ~]
    short: {frequency: [100, 100000, ~]}

  - label: ring
    bench: ring_threads_ring
    param: {stages: [1, 3, 7]}
    queue: 2048
    short: {param: {stages: 1}, wait: [block, spin, auto]}

  # The manager under a load that changes. Queues of 1 make blocking the slower.
  - label: following
    bench: synthetic_threads_pipeline
    param: {stages: 0}
    wait: [block, spin, auto]
    freq-pattern: binary,4,100,400000
    short: {freq-pattern: 'binary,1,100,400000', duration: 2}

  - label: applications
    bench: ['protocol_threads_far?', 'malware_threads_far?', 'videofilter_threads_far?']
    input: medium
    in-memory: true
    nthreads: cores
    queue: 2048
    wait: [block, spin, auto]
    frequency: [2000, ~]
    short: {input: test, wait: [block, auto], duration: 0.5}
