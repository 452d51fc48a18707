# Torquati and others (2019), section 4. docs/explanation/findings.md says what comes of it.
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

  # `auto` spins only if each thread has a physical core, and the source and the sink take two.
  # `malware` has two farms, and may have a router between them.
  - &one_farm
    label: applications
    bench: ['protocol_threads_far?', 'videofilter_threads_far?']
    input: medium
    in-memory: true
    nthreads: physical_cores-2
    queue: 2048
    wait: [block, spin, auto]
    frequency: [2000, ~]
    short: &brief {input: test, wait: [block, auto], duration: 0.5}

  - &two_farms
    <<: *one_farm
    bench: 'malware_threads_far?'
    nthreads: physical_cores/2-2

  # Figures 11 to 13 follow a day of network traffic. Here the day is the first of the 215 in `taxi`,
  # in 48 s, which runs from 5% to 70% of `max`. Every policy gets the same rate. The paper scales
  # its peak to the machine, so set `max` to 1.4 times what `spin` reaches unpaced above.
  - &daily
    <<: *one_farm
    label: daily
    bench: 'protocol_threads_far?'
    nthreads: 1  # The paper's pipeline has three threads.
    frequency: ~
    freq-pattern: taxi,10320,0,3000000
    duration: 48
    short: {<<: *brief, wait: auto, freq-pattern: 'wave,0.5,20000,400000'}

  - <<: *daily
    bench: 'malware_threads_far?'
    nthreads: physical_cores/2-2

  # Figure 14 and table 1: the more signatures, the less there is to gain by spinning.
  - <<: *two_farms
    label: signatures
    frequency: ~
    param: {signatures: [2000, 45000, 90000]}
    short: {<<: *brief, param: {signatures: 2000}}
