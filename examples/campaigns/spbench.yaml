# Garcia and others (2023), section 5. docs/explanation/findings.md says what comes of it.
# `ppi` is a filter, so `ff` is skipped with a notice where there is no FastFlow.
name: spbench
repeat: 10
in-memory: true
input: large
nthreads: cores
short: {repeat: 3, input: small}

runs:
  # 5.1: the workloads, one thread each
  - label: characterisation
    bench: &sequential [bzip2_sequential, lane_sequential, person_sequential, ferret_sequential]
    input: huge
    in-memory: false
    monitor: 5000
    repeat: 1
    short: {repeat: 1, monitor: 250, duration: 2}

  # 5.2: scaling, with the sequential runs that the speed-ups are relative to
  - label: scaling
    bench: &all ['bzip2_*_farm', 'lane_*_farm', 'person_*_farm', 'ferret_tbb_pipe-f*', 'ferret_ff_pipe-f*']
    ppi: [tbb, ff]
    nthreads: 1:cores
    short: {duration: 1}
  - label: scaling
    bench: *sequential
    short: {duration: 1}

  # 5.3: batches that grow from 1 to 10
  - label: growing-batches
    bench: ['bzip2_*_farm', 'ferret_tbb_pipe-f*', 'ferret_ff_pipe-f*']
    ppi: [tbb, ff]
    batch-pattern: increasing,60,1,10
    duration: 60
    short: {batch-pattern: 'increasing,3,1,10', duration: 3, repeat: 1}

  # 5.3: batch size by threads
  - label: batches
    bench: 'lane_*_farm'
    ppi: [tbb, ff]
    nthreads: 1:cores
    batch-size: [1, 2, 4, 8, 16]
    short: {batch-size: [1, 4, 16], duration: 0.8}

  # 5.4: the five patterns, from 10% to 110% of the unpaced rate. Each label gets its own plots.
  - &pattern
    label: wave
    bench: *all
    ppi: [tbb, ff]
    freq-pattern: wave,10,10%,110%
    duration: 30
    repeat: 3
    short: &brief
      bench: 'lane_*_farm'
      freq-pattern: wave,1,10%,110%
      duration: 3
      monitor: 100
      repeat: 1
  - <<: *pattern
    label: binary
    freq-pattern: binary,10,10%,110%
    short: {<<: *brief, freq-pattern: 'binary,1,10%,110%'}
  - <<: *pattern
    label: spike
    freq-pattern: spike,10,10%,110%
    short: {<<: *brief, freq-pattern: 'spike,1,10%,110%'}
  - <<: *pattern
    label: increasing
    freq-pattern: increasing,30,10%,110%
    short: {<<: *brief, freq-pattern: 'increasing,3,10%,110%'}
  - <<: *pattern
    label: decreasing
    freq-pattern: decreasing,30,10%,110%
    short: {<<: *brief, freq-pattern: 'decreasing,3,10%,110%'}

  # Is FastFlow's latency higher when it counts from arrival? Items take 10 ms, so both
  # runtimes get the same arrivals against the same capacity: 100 items/s, with one worker.
  - label: arrival
    bench: 'synthetic_*_farm'
    ppi: [tbb, ff]
    input: test
    nthreads: 1
    param: {work_us: 10000}
    frequency: [50, 90, 110]
    arrival: poisson
    items: 2000
    short: {input: test, items: 150}

  # The same with eight workers and items of 0 to 20 ms, where the choice of a worker matters.
  # The stage sleeps, so this needs no eight cores.
  - label: arrival-farm
    bench: 'synthetic_*_farm'
    ppi: [tbb, ff]
    input: test
    nthreads: 8
    param: {sleep_us: 10000, jitter: 1}
    frequency: 700
    arrival: poisson
    items: 14000
    short: {input: test, items: 1400}

# The paper's figures of results, by their numbers. The keys are those of `spbench plot`.
figures:
  - {output: figure-06.pdf, label: characterisation, kind: trace, size: 2,
     metric: [cpu_percent, rss_mb, latency_mean_ms, throughput]}
  - {output: figure-07.pdf, label: scaling, kind: scaling, size: 2}
  - &growing {output: figure-08.pdf, label: growing-batches, app: bzip2, kind: trace, size: 1,
     metric: [throughput, latency_mean_ms, batch_size]}
  - {<<: *growing, output: figure-09.pdf, app: ferret}
  # Figures 10 and 11 are this one on two machines.
  - {output: figure-10.pdf, label: batches, kind: scaling, panels: [ppi, machine_id], size: 2}
  - &over-time {output: figure-12.pdf, label: wave, kind: trace, size: 2,
     metric: [throughput, latency_mean_ms]}
  - {<<: *over-time, output: figure-13.pdf, label: binary}
  - {<<: *over-time, output: figure-14.pdf, label: increasing}
  - {<<: *over-time, output: figure-15.pdf, label: decreasing}
  - {<<: *over-time, output: figure-16.pdf, label: spike}
  # These four are not in the paper.
  - {output: speedup.pdf, label: scaling, kind: speedup, size: 2}
  - {output: batches.pdf, label: batches, kind: heatmap, x: nthreads, y: batch_size, size: 2}
  - {output: tradeoff.pdf, label: arrival, kind: tradeoff, size: 1}
  - {output: scaling.tex, label: scaling}
