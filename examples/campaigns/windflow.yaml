# Mencagli and others (2019), section VI. docs/explanation/findings.md says what comes of it.
name: windflow
repeat: 5
input: medium
nthreads: 1:cores
duration: 5
short: {repeat: 3, input: small, duration: 0.5}

runs:
  - label: key-farm
    bench: 'ysb_*_key-farm'
    batch-size: [1, 100, 4096]
    param: {sources: [1, 2]}
    short: {nthreads: cores, param: {sources: 2}}

  - label: one-key
    bench: [ysb_threads_key-farm, ysb_threads_win-mapreduce]
    batch-size: 4096
    param: {campaigns: 1, count_work: [0, 200], sources: 2}
    short: {param: {count_work: 200}}

  - &skyline
    label: skyline
    bench: [skyline_threads_win-farm, skyline_threads_pane-farm]
    batch-size: 100
    param: {event_rate: 300000}
    duration: ~
    items: 1500000
    short: {duration: ~, items: 450000, nthreads: cores}

  # Farms of pane-farms, at each of the three transformation levels
  - <<: *skyline
    label: nesting
    bench: skyline_threads_win-farm
    param: {event_rate: 300000, inner: pane-farm, fusion: [0, 1, 2]}
